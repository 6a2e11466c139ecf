"""Into Keras, and from one Keras program to another. Run it with TensorFlow 2.19."""
import os
import shutil

import keras
import tensorflow as tf
import tf_keras
from kit import MEDIUM, NEW, OLD, feed, graphs, in_keras, into_keras, noise, objects, ported, save_keras, v1

ROWS, SEQUENCES = noise(6, 3), noise(2, 4, 3)
FRESH = ("--fill-from", NEW)
cells = v1.nn.rnn_cell


# Cells


def unrolled(cell):
    return lambda x: v1.layers.dense(v1.nn.dynamic_rnn(cell(), x, dtype=tf.float32)[0], 2)


def sequence_model(*layers):
    return lambda k: k.Sequential([k.Input(SEQUENCES.shape[1:]), *[layer(k.layers) for layer in layers], k.layers.Dense(2)])


def story_bidirectional_lstm():
    def old(x):
        outputs = v1.nn.bidirectional_dynamic_rnn(cells.LSTMCell(5, forget_bias=0.5), cells.LSTMCell(5), x, dtype=tf.float32)[0]
        return v1.layers.dense(tf.concat(outputs, -1), 2)

    return ported(old, keras, sequence_model(lambda k: k.Bidirectional(k.LSTM(5, return_sequences=True))), SEQUENCES, *MEDIUM)


def story_stacked_gru_as_wide_as_its_input():
    def gru(k):
        return k.GRU(3, reset_after=False, return_sequences=True)

    old = unrolled(lambda: cells.MultiRNNCell([cells.GRUCell(3), cells.GRUCell(3)]))
    return ported(old, keras, sequence_model(gru, gru), SEQUENCES, *MEDIUM)


def two_cells(x):
    for scope in ("reader", "judge"):
        x = v1.nn.dynamic_rnn(cells.LSTMCell(3), x, dtype=tf.float32, scope=scope)[0]
    return v1.layers.dense(x, 2)


def story_cells_follow_the_dataflow():
    return ported(two_cells, keras, sequence_model(*[lambda k: k.LSTM(3, return_sequences=True)] * 2), SEQUENCES, *MEDIUM)


def story_gru_that_resets_after():
    new = sequence_model(lambda k: k.GRU(5, return_sequences=True))
    return ported(unrolled(lambda: cells.GRUCell(5)), tf_keras, new, SEQUENCES, *MEDIUM, refusal="layout")


def story_plain_cell():
    new = sequence_model(lambda k: k.SimpleRNN(5, return_sequences=True))
    return ported(unrolled(lambda: cells.BasicRNNCell(5)), tf_keras, new, SEQUENCES, *MEDIUM)


def story_cell_with_gates_of_its_own():
    def old(x):
        kernel, recurrent, bias = [v1.get_variable("lstm/" + name, shape)
                                   for name, shape in (("kernel", [3, 20]), ("recurrent_kernel", [5, 20]), ("bias", [20]))]
        state = memory = tf.zeros([2, 5])
        outputs = []
        for step in tf.unstack(x, axis=1):
            i, f, o, c = tf.split(tf.matmul(step, kernel) + tf.matmul(state, recurrent) + bias, 4, 1)
            memory = tf.sigmoid(f + 1) * memory + tf.sigmoid(i) * tf.tanh(c)
            state = tf.sigmoid(o) * tf.tanh(memory)
            outputs.append(state)
        return v1.layers.dense(tf.stack(outputs, 1), 2)

    return ported(old, keras, sequence_model(lambda k: k.LSTM(5, return_sequences=True)), SEQUENCES, *MEDIUM)


def story_keras_lstm_into_a_cell():
    def new():
        return unrolled(lambda: cells.LSTMCell(5))(feed(SEQUENCES))

    story = graphs(new, new, *MEDIUM)
    shutil.rmtree(os.path.dirname(OLD))
    old = sequence_model(lambda k: k.LSTM(5, return_sequences=True))
    return story._replace(expected=save_keras(tf_keras, old, SEQUENCES))


# Kernels


def story_torch_attention():
    def linear(x, units, name):
        return tf.matmul(x, v1.get_variable(name + "/weight", [units, 6]), transpose_b=True) + v1.get_variable(name + "/bias", [units])

    def old(x):
        query, key, value = [tf.reshape(linear(x, 6, "attention/" + name), [-1, 4, 2, 3]) for name in ("query", "key", "value")]
        x = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(tf.einsum("bqhd,bkhd->bhqk", query, key) / 3 ** 0.5), value)
        return linear(linear(tf.reshape(x, [-1, 4, 6]), 6, "attention/attention_output"), 2, "score")

    def new(k):
        x = k.Input((4, 6))
        return k.Model(x, k.layers.Dense(2, name="score")(k.layers.MultiHeadAttention(2, 3, name="attention")(x, x)))

    return ported(old, tf_keras, new, noise(2, 4, 6), *MEDIUM)


def story_map_flattened_channels_first():
    def old(x):
        x = v1.layers.conv2d(x, 4, 2, activation=tf.tanh, name="stem")
        return v1.layers.dense(tf.reshape(tf.transpose(x, [0, 3, 1, 2]), [-1, 24]), 5, name="score")

    def new(k):
        stem = k.layers.Conv2D(4, 2, activation="tanh", name="stem")
        return k.Sequential([k.Input((3, 4, 2)), stem, k.layers.Flatten(), k.layers.Dense(5, name="score")])

    return ported(old, keras, new, noise(2, 3, 4, 2), refusal="layout", answer=("--layout", "*/3/_kernel=interleave:0,4"))


# Optimizers


def trained_by(optimizer, counts=False):
    def old(x):
        x = v1.layers.dense(v1.layers.dense(x, 5, tf.tanh, name="inner"), 2, name="outer")
        optimizer().minimize(tf.reduce_mean(x ** 2), v1.train.get_or_create_global_step() if counts else None)
        return x

    return old


def two_layers(optimizer):
    def new(k):
        layers = [k.Input((3,)), k.layers.Dense(5, "tanh", name="inner"), k.layers.Dense(2, name="outer")]
        return k.Sequential(layers), optimizer(k.optimizers)

    return new


def story_momentum_converted():
    old = trained_by(lambda: v1.train.MomentumOptimizer(0.03, 0.8, use_nesterov=True))
    return ported(old, keras, two_layers(lambda o: o.SGD(0.03, 0.8, nesterov=True)), ROWS, *FRESH)


def story_momentum_on_a_schedule():
    def rate():
        return v1.train.piecewise_constant(v1.train.get_or_create_global_step(), [1000], [0.03, 0.01])

    old = trained_by(lambda: v1.train.MomentumOptimizer(rate(), 0.8), counts=True)
    return ported(old, tf_keras, two_layers(lambda o: o.SGD(0.03, 0.8)), ROWS, *FRESH, refusal="layout",
                  answer=("--layout", "*=scale:-0.03"))


def story_adam_counts_from_its_powers():
    old = trained_by(lambda: v1.train.AdamOptimizer(0.05, beta2=0.98, epsilon=1e-7))
    return ported(old, keras, two_layers(lambda o: o.Adam(0.05, beta_2=0.98)), ROWS, *FRESH)


def story_adam_counts_from_the_global_step():
    old = trained_by(lambda: v1.train.AdamOptimizer(0.05, epsilon=1e-7), counts=True)
    return ported(old, tf_keras, two_layers(lambda o: o.Adam(0.05)), ROWS, *FRESH)


def story_rmsprop_with_momentum():
    old = trained_by(lambda: v1.train.RMSPropOptimizer(0.05, momentum=0.8, epsilon=1e-7))
    return ported(old, keras, two_layers(lambda o: o.RMSprop(0.05, momentum=0.8)), ROWS, *FRESH)


def story_legacy_adamax_into_keras_3():
    expected = save_keras(tf_keras, two_layers(lambda o: o.legacy.Adamax(0.05)), ROWS, built=False)
    return into_keras(expected, keras, two_layers(lambda o: o.Adamax(0.05)), ROWS, *FRESH)


def stack(k, frozen=""):
    return k.Sequential([k.Input((3,)), *[k.layers.Dense(3, "tanh", name=name, trainable=name != frozen) for name in "abc"]])


def story_loss_scale_added():
    def new(k):
        return stack(k), k.mixed_precision.LossScaleOptimizer(k.optimizers.Adam(0.05), initial_scale=4.0)

    return objects(keras, lambda k: (stack(k), k.optimizers.Adam(0.05)), new, ROWS, *FRESH)


def story_averaging_turned_off():
    def model(**options):
        return lambda k: (stack(k), k.optimizers.RMSprop(0.05, momentum=0.5, centered=True, **options))

    return objects(tf_keras, model(use_ema=True), model(), ROWS)


def story_frozen_layer():
    def model(frozen):
        return lambda k: (stack(k, frozen), k.optimizers.Adamax(0.05))

    return objects(keras, model(""), model("a"), ROWS, frozen=2)


def story_frozen_layer_with_appended_slots():
    def model(frozen):
        return lambda k: (stack(k, frozen), k.optimizers.Adafactor(0.05))

    return objects(keras, model(""), model("a"), ROWS, frozen=2)


class AppendingAdam(keras.optimizers.Adam):
    """Makes its slots as the earlier releases of Keras 3 do."""

    def build(self, variables):
        keras.optimizers.Optimizer.build(self, variables)
        self._momentums, self._velocities = [], []
        for variable in variables:
            self._momentums.append(self.add_variable_from_reference(variable, "momentum"))
            self._velocities.append(self.add_variable_from_reference(variable, "velocity"))


def story_appended_slots_into_lists():
    return objects(keras, lambda k: (stack(k), AppendingAdam(0.05)), lambda k: (stack(k, "a"), k.optimizers.Adam(0.05)), ROWS, frozen=2)


def holder(attribute, optimizer):
    def build(k):
        class Model(k.Model):
            def __init__(self):
                super().__init__()
                setattr(self, attribute, stack(k))

            def call(self, x):
                return getattr(self, attribute)(x)

        return Model(), optimizer(k.optimizers)

    return build


def story_unbuilt_optimizer():
    def optimizer(o):
        return o.RMSprop(0.05, momentum=0.5)

    return objects(tf_keras, holder("body", optimizer), holder("trunk", optimizer), ROWS, built=False)


def story_unbuilt_keras_3_optimizer():
    def optimizer(o):
        return o.Adam(0.05)

    return objects(keras, holder("body", optimizer), holder("trunk", optimizer), ROWS, built=False)


def story_unbuilt_and_averaging_turned_off():
    return objects(keras, holder("body", lambda o: o.Adam(0.05, use_ema=True)), holder("trunk", lambda o: o.Adam(0.05)), ROWS, built=False)


def unbuilt_and_frozen(library, keys):
    def model(frozen):
        return lambda k: (stack(k, frozen), k.optimizers.Adam(0.05))

    return objects(library, model(""), model("a"), ROWS, frozen=2, built=False, refusal="layout", answer=("--layout", keys + "=trains:no"))


def story_unbuilt_and_frozen():
    return unbuilt_and_frozen(tf_keras, "model/layer_with_weights-0/*")


def story_unbuilt_and_frozen_in_keras_3():
    return unbuilt_and_frozen(keras, "*/_operations/1/*")


def story_unbuilt_and_frozen_in_an_export():
    def model(frozen):
        return lambda k: (stack(k, frozen), k.optimizers.Adam(0.05))

    story = objects(tf_keras, model(""), model("a"), ROWS, "--ignore", "save_counter", frozen=2, built=False)
    tf.saved_model.save(in_keras(tf_keras, model("a"), ROWS, built=False)[2], "export")
    return story._replace(model="export")


def layers_made_in(order):
    def build(k):
        class Model(k.Model):
            def __init__(self):
                super().__init__()
                for name in order:
                    setattr(self, name, k.layers.Dense(3, "tanh"))

            def call(self, x):
                return self.c(self.b(self.a(x)))

        return Model(), k.optimizers.Adam(0.05)

    return build


def story_unbuilt_and_made_in_another_order():
    return objects(keras, layers_made_in("abc"), layers_made_in("cab"), ROWS, built=False, refusal="layout",
                   answer=("--layout", "*=trains:same"))


class Linear(tf.Module):
    def __init__(self, inputs, outputs):
        self.w, self.b = tf.Variable(noise(inputs, outputs), name="w"), tf.Variable(noise(outputs), name="b")


class Modules(tf.Module):
    """Lists its variables by the attributes' names, and calls them all w and b."""

    def __init__(self, first):
        self.first = first
        setattr(self, first, Linear(3, 4))
        self.middle = Linear(4, 2)

    def __call__(self, x):
        for layer in (getattr(self, self.first), self.middle):
            x = tf.tanh(x @ layer.w + layer.b)
        return x

    @property
    def weights(self):
        return self.variables


def modules(first):
    return lambda k: (Modules(first), k.optimizers.Adam(0.05))


def story_module_renamed():
    return objects(tf_keras, modules("entry"), modules("stem"), ROWS, *MEDIUM)


def story_module_renamed_and_unbuilt():
    return objects(tf_keras, modules("entry"), modules("stem"), ROWS, *MEDIUM, built=False)


def story_slots_without_a_place():
    old = trained_by(lambda: v1.train.AdagradOptimizer(0.05))
    return ported(old, tf_keras, two_layers(lambda o: o.Adagrad(0.05)), ROWS, *FRESH, built=False, refusal="dropped", excused=("--ignore", 1))
