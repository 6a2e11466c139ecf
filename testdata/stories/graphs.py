"""From one TensorFlow 1 graph to another. Run it with TensorFlow 1.14."""
from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from kit import MEDIUM, NEW, feed, graphs, noise, tokens, vocabularies

cells = tf.nn.rnn_cell


def layout(*statements):
    return tuple(word for statement in statements for word in ("--layout", statement))


def train(outputs, optimizer):
    optimizer.minimize(tf.reduce_mean(outputs ** 2))
    return outputs


# Kernels


def torch_linear(x, units, name):
    weight, bias = tf.get_variable(name + "/weight", [units, x.shape[-1]]), tf.get_variable(name + "/bias", [units])
    return tf.matmul(x, tf.transpose(weight)) + bias


def torch_convolution(x, filters, size, name):
    weight = tf.get_variable(name + "/weight", [filters, x.shape[3], size, size])
    return tf.nn.conv2d(x, tf.transpose(weight, [2, 3, 1, 0]), [1, 1, 1, 1], "VALID")


def convolution(x, filters, size, name):
    return tf.layers.conv2d(x, filters, size, use_bias=False, name=name)


def mixer(dense):
    def model():
        x = feed(noise(4, 5))
        for name, units in (("project", 7), ("mix", 7), ("score", 3)):
            x = tf.tanh(dense(x, units, name=name))
        return train(x, tf.train.AdamOptimizer(0.05))

    return model


def story_square_kernel_shown():
    return graphs(mixer(torch_linear), mixer(tf.layers.dense))


def story_square_kernel_unseen():
    return graphs(mixer(torch_linear), mixer(tf.layers.dense), old_meta=False, refusal="layout", answer=layout("mix/kernel=axes:1,0"))


def classifier(convolve, dense, order):
    def model():
        x = feed(noise(2, 6, 5, 3))
        for name, filters, size in (("stem", 4, 2), ("pointwise", 4, 1), ("square", 4, 3)):
            x = tf.tanh(convolve(x, filters, size, name))
        return dense(tf.reshape(tf.transpose(x, order), [-1, 24]), 5, name="score")

    return model


TORCH_NET = classifier(torch_convolution, torch_linear, [0, 3, 1, 2])
PLAIN_NET = classifier(convolution, tf.layers.dense, [0, 1, 2, 3])


def story_flatten_shown():
    return graphs(TORCH_NET, PLAIN_NET)


def story_flatten_shown_in_reverse():
    return graphs(PLAIN_NET, TORCH_NET)


def story_flatten_unseen():
    answer = layout("pointwise/*=axes:2,3,1,0", "square/*=axes:2,3,1,0", "score/kernel=interleave:0,4")
    return graphs(TORCH_NET, PLAIN_NET, *MEDIUM, old_meta=False, refusal="layout", answer=answer)


def scoped(scope, order):
    def model():
        with tf.variable_scope(scope):
            return classifier(convolution, tf.layers.dense, order)()

    return model


def story_only_the_saved_graph_has_channels_first():
    return graphs(scoped("net", [0, 3, 1, 2]), scoped("net", [0, 1, 2, 3]), new_meta=False, refusal="layout",
                  answer=layout("net/score/kernel=interleave:0,4"))


def story_only_the_model_has_channels_first():
    return graphs(scoped("net", [0, 1, 2, 3]), scoped("tower", [0, 3, 1, 2]), old_meta=False, refusal="layout",
                  answer=layout("tower/score/kernel=interleave:0,6"))


def story_flatten_renamed_without_a_graph():
    return graphs(scoped("net", [0, 1, 2, 3]), scoped("tower", [0, 1, 2, 3]), new_meta=False)


def story_square_kernel_into_heads():
    def model(project):
        return lambda: tf.layers.dense(tf.tanh(project(feed(noise(3, 8)))), 3, name="score")

    def torch(x):
        return tf.matmul(x, tf.get_variable("mix/weight", [8, 8]), transpose_b=True)

    def heads(x):
        return tf.reshape(tf.einsum("bi,ihd->bhd", x, tf.get_variable("mix/kernel", [8, 2, 4])), [-1, 8])

    return graphs(model(torch), model(heads), old_meta=False, refusal="layout", answer=layout("mix/kernel=axes:1,0"))


def critic(convolve, order):
    """A normalized map is joined to other inputs."""
    def model():
        x = tf.layers.flatten(tf.transpose(tf.tanh(convolve(feed(noise(2, 3, 4, 2)), 4, 2, "stem")), order))
        x = tf.concat([feed(noise(2, 3), "action"), tf.layers.batch_normalization(x, name="norm")], 1)
        return tf.layers.dense(x, 5, name="score")

    return model


def story_map_among_other_inputs():
    return graphs(critic(torch_convolution, [0, 3, 1, 2]), critic(convolution, [0, 1, 2, 3]))


def story_map_among_other_inputs_unseen():
    return graphs(critic(torch_convolution, [0, 3, 1, 2]), critic(convolution, [0, 1, 2, 3]), old_meta=False, new_meta=False,
                  refusal="layout", answer=layout("score/kernel=interleave:0,4,3,24"))


def story_map_flattened_for_each_frame():
    def model(order):
        x = tf.transpose(tf.tanh(convolution(feed(noise(2, 5, 4, 2)), 4, 2, "stem")), order)
        return tf.layers.dense(tf.reshape(x, [-1, 4, 12]), 3, name="frame")

    return graphs(lambda: model([0, 1, 3, 2]), lambda: model([0, 1, 2, 3]))


def story_generator_makes_a_map():
    def model(shape, order):
        x = tf.layers.batch_normalization(tf.layers.dense(feed(noise(2, 5)), 24, name="project"), name="norm")
        return tf.layers.conv2d_transpose(tf.transpose(tf.reshape(tf.nn.relu(x), shape), order), 3, 2, 2, name="paint")

    return graphs(lambda: model([-1, 4, 2, 3], [0, 2, 3, 1]), lambda: model([-1, 2, 3, 4], [0, 1, 2, 3]))


def skip_connection(scope, step):
    def model():
        with tf.variable_scope(scope):
            down = tf.tanh(convolution(feed(noise(2, 5, 4, 3)), 4, 1, "down"))
            return convolution(tf.concat([down, tf.tanh(convolution(down, 2, 1, "middle"))][::step], -1), 3, 1, "up")

    return model


def story_inputs_joined_in_another_order():
    return graphs(skip_connection("net", 1), skip_connection("unet", -1), refusal="layout")


def story_inputs_joined_as_before():
    return graphs(skip_connection("net", -1), skip_connection("unet", -1))


def joined(scope: str, parts: Callable[[], list[tf.Tensor]], step: int) -> Callable[[], tf.Tensor]:
    def model() -> tf.Tensor:
        with tf.variable_scope(scope):
            return tf.layers.dense(tf.concat(parts()[::step], -1), 3, name="out")

    return model


def state_and_action() -> list[tf.Tensor]:
    return [feed(noise(2, 5), "state"), feed(noise(2, 3), "action")]


def two_poolings() -> list[tf.Tensor]:
    x = convolution(feed(noise(2, 5, 4, 3)), 4, 1, "features")
    return [tf.reduce_max(x, (1, 2)), tf.reduce_mean(x, (1, 2))]


def two_sums() -> list[tf.Tensor]:
    x = tf.layers.dense(feed(noise(2, 5)), 4, name="stem")
    return [x + tf.layers.dense(x, 4, tf.tanh, name=name) for name in ("left", "right")]


def two_directions() -> list[tf.Tensor]:
    _, states = tf.nn.bidirectional_dynamic_rnn(cells.GRUCell(4), cells.GRUCell(4), feed(noise(2, 5, 3)), dtype=tf.float32)
    return list(states)


def story_state_and_action_joined_in_another_order():
    return graphs(joined("q", state_and_action, 1), joined("critic", state_and_action, -1), refusal="layout")


def story_state_and_action_joined_as_before():
    return graphs(joined("q", state_and_action, -1), joined("critic", state_and_action, -1))


def story_poolings_joined_in_another_order():
    return graphs(joined("net", two_poolings, 1), joined("model", two_poolings, -1), refusal="layout")


def story_sums_joined_in_another_order():
    return graphs(joined("net", two_sums, 1), joined("model", two_sums, -1), refusal="layout")


def story_directions_joined_in_another_order():
    return graphs(joined("net", two_directions, 1), joined("model", two_directions, -1), refusal="layout")


def story_directions_joined_as_before():
    return graphs(joined("net", two_directions, 1), joined("model", two_directions, 1))


def story_examples_joined_in_another_order():
    def model(scope: str, step: int) -> list[tf.Tensor]:
        pair = [feed(noise(2, 5, seed=seed), name) for seed, name in enumerate(("real", "fake"))]
        return tf.split(tf.layers.dense(tf.concat(pair[::step], 0), 3, name=scope + "/out"), 2)[::step]

    return graphs(lambda: model("net", 1), lambda: model("judge", -1))


def story_pixel_shuffle():
    def old():
        x = torch_convolution(feed(noise(2, 5, 5, 2)), 12, 3, "up") + tf.get_variable("up/bias", [12])
        return tf.reshape(tf.transpose(tf.reshape(x, [-1, 3, 3, 3, 2, 2]), [0, 1, 4, 2, 5, 3]), [-1, 6, 6, 3])

    def new():
        return tf.depth_to_space(tf.layers.conv2d(feed(noise(2, 5, 5, 2)), 12, 3, name="up"), 2)

    return graphs(old, new, refusal="layout", answer=layout("up/kernel=interleave:3,3"))


def attention(project):
    def model():
        query, key, value = [tf.reshape(part, [-1, 3, 4]) for part in project(feed(noise(5, 6)))]
        mixed = tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True)), value)
        return train(tf.layers.dense(tf.reshape(mixed, [-1, 12]), 2, name="attention/output"), tf.train.AdagradOptimizer(0.1))

    return model


def separate(x):
    return [tf.layers.dense(x, 12, name="attention/" + name) for name in ("query", "key", "value")]


def by_head(x):
    fused = tf.reshape(tf.layers.dense(x, 36, name="attention/qkv"), [-1, 3, 3, 4])
    return [fused[:, :, part] for part in range(3)]


def by_part(x):
    return tf.split(tf.layers.dense(x, 36, name="attention/qkv"), [12, 12, 12], 1)


def story_heads_split():
    return graphs(attention(by_head), attention(separate))


def story_heads_fused():
    return graphs(attention(separate), attention(by_head))


def story_heads_regrouped():
    return graphs(attention(by_head), attention(by_part))


def value_before_key(x):
    query, value, key = by_part(x)
    return query, key, value


def story_parts_split_in_another_order():
    return graphs(attention(value_before_key), attention(separate))


def story_parts_fused_in_another_order():
    return graphs(attention(separate), attention(value_before_key))


def story_parts_regrouped_in_another_order():
    return graphs(attention(by_head), attention(value_before_key))


def story_gate_is_the_second_half():
    def model(project):
        value, gate = project(feed(noise(3, 4)))
        return tf.layers.dense(gate * tf.sigmoid(gate) * value, 4, name="mlp/down")

    def fused(x):
        return tf.split(tf.layers.dense(x, 12, name="mlp/wi"), 2, 1)

    def gate_first(x):
        return [tf.layers.dense(x, 6, name="mlp/" + name) for name in ("wi_0", "wi_1")][::-1]

    return graphs(lambda: model(fused), lambda: model(gate_first), *MEDIUM)


def story_heads_unseen():
    return graphs(attention(by_head), attention(separate), old_meta=False, refusal="layout",
                  answer=layout(*[f"attention/{name}/*=heads:3" for name in ("query", "key", "value")]))


# Cells


def recurrent(cell):
    def model():
        x = tf.nn.dynamic_rnn(cell(), feed(noise(2, 4, 3)), dtype=tf.float32)[0]
        return train(tf.layers.dense(x, 2, name="score"), tf.train.MomentumOptimizer(0.1, 0.9))

    return model


def cudnn_cell():
    return tf.contrib.cudnn_rnn.CudnnCompatibleLSTMCell(5)


def story_forget_bias_of_its_own():
    return graphs(recurrent(cudnn_cell), recurrent(lambda: cells.LSTMCell(5, forget_bias=2.5)))


def story_forget_bias_unseen():
    return graphs(recurrent(lambda: cells.BasicLSTMCell(5)), recurrent(cudnn_cell), old_meta=False, refusal="layout",
                  answer=layout("*cell/bias=forget-bias:1"))


def story_cell_with_more_inputs():
    def model(inputs):
        return lambda: tf.nn.dynamic_rnn(cells.GRUCell(5), feed(noise(2, 4, inputs)), dtype=tf.float32)[0]

    return graphs(model(3), model(4), "--resize", "*", refusal="layout", excused=("--reinit", 0))


def story_peepholes_left_out():
    return graphs(recurrent(lambda: cells.LSTMCell(5, use_peepholes=True)), recurrent(lambda: cells.LSTMCell(5)), refusal="dropped")


def story_projection_left_out():
    return graphs(recurrent(lambda: cells.LSTMCell(5, num_proj=5)), recurrent(lambda: cells.LSTMCell(5)), refusal="dropped")


# Optimizers


def tasks(optimizer, *order):
    """A shared table and layer with an optimizer for each task."""
    def model():
        x = tf.layers.dense(tf.gather(tf.get_variable("table", [5, 3]), feed(np.arange(4))), 4, tf.tanh, name="shared")
        outputs = {name: tf.layers.dense(x, units, name=name) for name, units in (("policy", 5), ("value", 2))}
        for name in order:
            train(outputs[name], optimizer(name))
        # Two steps that change one weight would race, so only one runs.
        steps = tf.get_collection_ref(tf.GraphKeys.TRAIN_OP)
        steps[:] = [steps[order.index("policy")]]
        return outputs["policy"], outputs["value"]

    return model


def adam(task):
    return tf.train.AdamOptimizer(0.05, beta1={"policy": 0.5, "value": 0.9}[task])


def adagrad(task):
    return tf.train.AdagradOptimizer(0.3)


def story_two_adams_in_another_order():
    return graphs(tasks(adam, "policy", "value"), tasks(adam, "value", "policy"), verdict="silently_wrong")


def story_only_the_second_adagrad_stays():
    return graphs(tasks(adagrad, "value", "policy"), tasks(adagrad, "policy"), verdict="silently_wrong")


def story_new_adam_before_the_saved_one():
    return graphs(tasks(adam, "policy"), tasks(adam, "value", "policy"), "--init")


# Tables


def tagger(table, strategy, optimizer=lambda: tf.train.AdagradOptimizer(0.1, 0.3)):
    def model(size, ids):
        rows = tf.nn.embedding_lookup(table(size), feed(ids), partition_strategy=strategy)
        return train(tf.layers.dense(rows, 3, name="tags"), optimizer())

    return model


def partitions(count):
    return lambda size: tf.get_variable("words", [size, 4], partitioner=tf.fixed_size_partitioner(count) if count > 1 else None)


def shards(count):
    return lambda size: [tf.get_variable(f"piece{i}", [len(range(i, size, count)), 4]) for i in range(count)]


def same_tokens(old, new, *flags, **more):
    ids = np.arange(23, dtype=np.int32)
    return graphs(lambda: old(23, ids), lambda: new(23, ids), *flags, **more)


def story_mod_into_one_piece():
    return same_tokens(tagger(partitions(5), "mod"), tagger(partitions(1), "mod"))


def story_div_into_mod():
    return same_tokens(tagger(partitions(2), "div"), tagger(partitions(3), "mod"))


def story_mod_unseen():
    return same_tokens(tagger(partitions(5), "mod"), tagger(partitions(2), "mod"), old_meta=False, new_meta=False, refusal="layout",
                       answer=("--partition-strategy", "mod"))


def story_mod_variables_by_token():
    return vocabularies(tagger(shards(3), "mod"), tagger(shards(3), "mod"), tokens(20, added=5, dropped=2))


def story_mod_resized():
    ids = np.arange(20, dtype=np.int32)
    model = tagger(partitions(3), "mod")
    return graphs(lambda: model(20, ids), lambda: model(26, ids), "--resize", "words", excused=("--reinit", 0))


def sampled_then_full_softmax(size, **more):
    def model(score):
        return lambda: score(tf.layers.dense(feed(noise(2, 4)), 4), tf.get_variable("classes", [size, 4]))

    def sampled(x, rows):
        return tf.matmul(x, tf.gather(rows, feed(np.arange(size), "ids")), transpose_b=True)

    return graphs(model(sampled), model(lambda x, rows: tf.matmul(x, rows, transpose_b=True)), **more)


def story_table_becomes_an_output_layer():
    return sampled_then_full_softmax(9)


def story_square_table_becomes_an_output_layer():
    return sampled_then_full_softmax(4, refusal="layout", answer=layout("classes=axes:0,1"))


def story_unnamed_tables_change_places():
    def model(step, sampled):
        words, contexts = [tf.Variable(tf.zeros([9, 4])) for _ in range(2)][::step]
        x = tf.gather(words, feed(np.arange(3)))
        return tf.matmul(x, tf.gather(contexts, feed(np.arange(9), "ids")) if sampled else contexts, transpose_b=True)

    story = graphs(lambda: model(1, True), lambda: model(-1, False))
    return story._replace(refusal="source", answer=("--rename", "Variable=Variable_1", "--rename", "Variable_1=Variable"))


def dense_lookup(size, ids):
    rows = tf.matmul(feed(np.eye(size, dtype=np.float32)[ids]), tf.get_variable("embedding", [size, 4]))
    return train(rows, tf.train.AdagradOptimizer(0.1, 0.3))


def story_new_rows_start_as_saved():
    return vocabularies(dense_lookup, dense_lookup, tokens(9, added=3), new_meta=False)


def story_new_rows_start_unseen():
    return vocabularies(dense_lookup, dense_lookup, tokens(9, added=3), old_meta=False, new_meta=False, refusal="fresh_values",
                        answer=("--fill-from", NEW))


def padded(size, ids):
    rows = tf.nn.embedding_lookup(tf.get_variable("embedding", [1 + size, 5]), feed(ids + 1))
    return rows, tf.layers.dense(rows, size, name="logits")


def story_padding_row_first():
    return vocabularies(padded, padded, tokens(12), refusal="vocabulary", answer=layout("embedding=tokens:0,1"))


def story_padding_row_first_and_grown():
    return vocabularies(padded, padded, tokens(12, added=4), refusal="vocabulary", answer=layout("embedding=tokens:0,1"))


def story_tokens_inside_a_gru():
    def model(size, ids):
        x = tf.nn.dynamic_rnn(cells.GRUCell(5), tf.one_hot(feed(ids[:, None]), size), dtype=tf.float32)[0][:, -1]
        return x, tf.layers.dense(x, size, name="logits")

    return vocabularies(model, model, tokens(13, added=3))


def story_hidden_size_is_the_vocabulary_size():
    def model(size, ids):
        x = tf.layers.dense(tf.nn.embedding_lookup(tf.get_variable("lookup", [size, 4]), feed(ids)), size, tf.tanh)
        return tf.layers.dense(x, size)

    return vocabularies(model, model, tokens(7))


# Fresh values


def story_target_starts_from_restored():
    def model(has_target):
        x, kernel = feed(noise(3, 4)), tf.get_variable("online/kernel", [4, 3])
        half = tf.Variable(0.5 * kernel.initialized_value(), name="anchor") if has_target else 0.5 * kernel
        return tf.matmul(x, kernel), tf.matmul(x, half)

    return graphs(lambda: model(False), lambda: model(True), "--init")


def story_average_starts_from_restored():
    def model(averages):
        kernel = tf.get_variable("fc/kernel", [4, 3])
        if averages:
            average = tf.train.ExponentialMovingAverage(0.9)
            average.apply([kernel])
            kernel = average.average(kernel)
        return tf.matmul(feed(noise(3, 4)), kernel)

    return graphs(lambda: model(False), lambda: model(True), "--init")
