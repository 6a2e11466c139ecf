"""Writes wiring cases with functions, loops, towers and target nets: python harder.py OUT [CASE...], under TensorFlow 1.14 and then 2.19."""
import functools

import tensorflow as tf
from wired import (
    RENAMED,
    SWAPPED,
    UPGRADED,
    Linear,
    case,
    conv,
    conv_norm,
    declare,
    dense,
    feed,
    in_order,
    keras_dense,
    object_case,
    part,
    play,
    sample,
    scoped,
    squared,
    train,
    v1,
    variables_of,
    weight,
)

relu = tf.nn.relu


def mlp(x: tf.Tensor, role: str, units: int) -> tf.Tensor:
    return dense(dense(x, role + "/hidden", 6, relu), role + "/out", units)


# Graphs


def dqn(order: str, double: bool = False, serves: bool = False) -> dict:
    def net(name: str, x: tf.Tensor) -> tf.Tensor:
        return mlp(x, name, 3)

    online = v1.make_template("q", functools.partial(net, "online"))
    target = v1.make_template("q", functools.partial(net, "target"))
    state, following = feed("state", 4), feed("following", 4)
    if serves:
        return {"q": online(state)}
    q, next_q = in_order(order, online=lambda: online(state), target=lambda: target(following))
    best = tf.reduce_sum(next_q * tf.one_hot(tf.argmax(online(following), 1), 3), 1) if double else tf.reduce_max(next_q, 1)
    taken = tf.reduce_sum(q * tf.one_hot(feed("action", dtype=tf.int32), 3), 1)
    train(squared(taken - tf.stop_gradient(feed("reward") + 0.9 * best)), v1.train.RMSPropOptimizer(0.1), variables_of("online"))
    tf.group([v1.assign(to, source) for to, source in zip(variables_of("target"), variables_of("online"))])
    return {"q": q, "next_q": next_q}


def soft_actor_critic(order: str) -> dict:
    x = feed("state", 4)
    value, target = in_order(order, value=lambda: mlp(x, "value", 1), target=lambda: mlp(x, "target", 1))
    train(squared(value - target - feed("reward", 1)), v1.train.GradientDescentOptimizer(0.1), variables_of("value"))
    tf.group([v1.assign_sub(to, 0.01 * (to - source)) for to, source in zip(variables_of("target"), variables_of("value"))])
    return {"value": value, "target": target}


def gan(order: str, samples: bool = False) -> dict:
    def generator() -> tf.Tensor:
        return dense(dense(dense(feed("noise", 6), "g1", 6, relu), "g2", 6, relu), "g3", 6, tf.tanh)

    if samples:
        return {"image": generator()}
    critic = v1.make_template("critic", lambda x: dense(dense(dense(x, "d1", 6, relu), "d2", 6, relu), "d3", 1))
    fake, real = in_order(order, fake=generator, real=lambda: critic(feed("image", 6)))
    score = critic(fake)
    slope, = tf.gradients(score, fake)
    train(tf.reduce_mean(score - real) + squared(tf.norm(slope, axis=1) - 1), v1.train.GradientDescentOptimizer(0.1), variables_of("d"))
    return {"image": fake}


def cycle(order: str) -> dict:
    a, b = feed("horse", 6, name="horse"), feed("zebra", 6, name="zebra")
    nets = {name: v1.make_template("generator", functools.partial(mlp, role=name, units=6)) for name in order.split()}
    fake_b, fake_a = in_order(order, forth=lambda: nets["forth"](a), back=lambda: nets["back"](b))
    train(squared(nets["back"](fake_b) - a) + squared(nets["forth"](fake_a) - b), v1.train.GradientDescentOptimizer(0.1))
    return {"zebra": fake_b, "horse": fake_a}


def gated_cell(unrolled: bool) -> dict:
    shapes = {f"{gate}/{kind}": (3 if kind == "input" else 5, 5) for gate in ("gate", "value") for kind in ("input", "state")}
    variables, x = declare(shapes), feed("sequence", 3, 3)

    def step(t: tf.Tensor, h: tf.Tensor) -> tuple:
        gate, value = [tf.matmul(x[:, t], variables[name + "/input"]) + tf.matmul(h, variables[name + "/state"]) for name in ("gate", "value")]
        return t + 1, h + tf.sigmoid(gate) * tf.tanh(value)

    state = (0, tf.zeros((tf.shape(x)[0], 5)))
    for _ in range(3 * unrolled):
        state = step(*state)
    return {"logits": dense(state[1] if unrolled else tf.while_loop(lambda t, _: t < 3, step, state)[1], "logits", 2)}


def language_model(steps: int, trained: bool = False) -> dict:
    table, ids = weight("table", 10, 5), feed("ids", steps, dtype=tf.int32)
    variables = declare({f"{gate}/{kind}": (5, 5) for gate in ("gate", "value") for kind in ("input", "state")})
    softmax, h, logits = weight("softmax", 5, 10), feed("state", 5), []
    for x in tf.unstack(tf.gather(table, ids), axis=1):
        gate, value = [tf.matmul(x, variables[name + "/input"]) + tf.matmul(h, variables[name + "/state"]) for name in ("gate", "value")]
        h = tf.sigmoid(gate) * tf.tanh(value)
        logits.append(tf.matmul(h, softmax))
    if trained:
        train(squared(tf.stack(logits)), v1.train.GradientDescentOptimizer(0.1))
    return {"logits": logits[-1]}


def translator(order: str, decodes: bool) -> dict:
    def run(role: str, x: tf.Tensor, state: object = None) -> tuple:
        with part(role, "gates gates_bias candidate candidate_bias"), v1.variable_scope(None, "rnn"):
            if decodes and state is not None:
                with v1.variable_scope("rnn"):
                    return v1.nn.rnn_cell.GRUCell(4)(x[:, 0], state)
            return v1.nn.dynamic_rnn(v1.nn.rnn_cell.GRUCell(4), x, initial_state=state, dtype=tf.float32)

    tables = {side: weight(side + "/table", 10, 4) for side in order.split()}
    _, state = run("encoder", tf.gather(tables["source"], feed("source", 3, dtype=tf.int32)))
    outputs, _ = run("decoder", tf.gather(tables["target"], feed("target", 3, dtype=tf.int32)), state)
    return {"logits": dense(outputs, "logits", 10)}


def inception(order: str, replicas: int = 1, auxiliary: bool = False) -> dict:
    def net(x: tf.Tensor) -> tf.Tensor:
        def unit(y: tf.Tensor, role: str, size: int) -> tf.Tensor:
            return relu(conv_norm(y, role, 4, size, training=auxiliary))

        x = unit(x, "stem", 3)
        for block in "ab":
            x = tf.concat(in_order(order, one=functools.partial(unit, x, block + "/one", 1),
                                   three=lambda x=x, block=block: unit(unit(x, block + "/reduce", 1), block + "/three", 3),
                                   pool=functools.partial(unit, v1.layers.max_pooling2d(x, 3, 1, "same"), block + "/pool", 1)), 3)
        pooled = tf.reduce_mean(x, (1, 2))
        return dense(pooled, "logits", 3), auxiliary and dense(pooled, "auxiliary", 3, name="auxiliary")

    shared = v1.make_template("net", net)
    outputs = [shared(x) for x in tf.split(feed("image", 4, 4, 3), replicas)]
    if auxiliary:
        train(tf.add_n([squared(y) for tower in outputs for y in tower]), v1.train.GradientDescentOptimizer(0.1))
    return {"logits": outputs[0][0]}


def transformer_decoder(order: str, cached: bool) -> dict:
    memory, x = dense(feed("source", 3, 2), "encode", 4), dense(feed("target", 1 if cached else 3, 3), "embed", 4)
    for name, source in (("own", None), ("cross", memory)):
        other = x if source is None else source
        query, key, value = in_order(order, **{role: functools.partial(dense, y, f"{name}/{role}", 4)
                                               for role, y in (("query", x), ("key", other), ("value", other))})
        if cached and source is None:
            key, value = [tf.concat([feed(role, 2, 4), y], 1) for role, y in (("past_key", key), ("past_value", value))]
        x += dense(tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True)), value), name + "/out", 4)
    return {"logits": dense(x, "logits", 5)}


def sampled_autoencoder(serves: bool) -> dict:
    hidden = dense(feed("pixels", 6), "encode", 8, relu)
    mean, spread = dense(hidden, "mean", 2), dense(hidden, "spread", 2)
    z = mean if serves else mean + tf.exp(spread) * feed("noise", 2)
    return {"rebuilt": mlp(z, "decode", 6)}


def residual_stack(skips: str) -> dict:
    x = dense(feed("features", 3), "stem", 5)
    for i in range(4):
        y = dense(x, f"fc{i}", 5, relu)
        x = x + y if str(i) in skips else y
    return {"logits": dense(x, "logits", 2)}


def normalized_stack(first: bool) -> dict:
    def norm(x: tf.Tensor, role: str) -> tf.Tensor:
        return tf.nn.l2_normalize(x, 1) * weight(role + "/scale", 5) + weight(role + "/offset", 5)

    x = dense(feed("features", 3), "stem", 5)
    for i in range(3):
        x = x + mlp(norm(x, f"{i}/norm"), str(i), 5) if first else norm(x + mlp(x, str(i), 5), f"{i}/norm")
    return {"logits": dense(x, "logits", 2)}


def two_heads(losses: bool, swapped_inputs: bool = False) -> dict:
    a, b = [feed(role, 4) for role in ("b", "a")][::-1] if swapped_inputs else [feed(role, 4) for role in ("a", "b")]
    x = dense(dense(a, "a", 5, relu) + dense(b, "b", 5, relu), "trunk", 5, relu)
    start, end = dense(x, "start", 3), dense(x, "end", 3)
    if losses:
        train(squared(tf.nn.softmax(start)) + squared(end), v1.train.GradientDescentOptimizer(0.1))
        return {"start": tf.nn.softmax(start)}
    return {"start": tf.nn.softmax(start), "end": tf.nn.softmax(end)}


def pyramid(order: str, auxiliary: bool) -> dict:
    x = dense(feed("features", 3), "stem", 4, relu)
    parts = in_order(order, **{name: functools.partial(dense, x, name, 4, relu) for name in "abc"})
    outputs = {"y": dense(tf.concat(parts, 1), "out", 2)}
    return {**outputs, "auxiliary": dense(x, "auxiliary", 2)} if auxiliary else outputs


def misnamed_head(letters: int) -> dict:
    x = dense(feed("features", 3), "stem", 4, relu)
    made = declare({"w": (4, letters), "b": (letters,)}, names={"w": "embedding", "b": "offset"})
    return {"y": tf.matmul(x, made["w"]) + made["b"]}


def mixture(order: str) -> dict:
    x = dense(feed("features", 3), "stem", 5, relu)
    experts = in_order(order, **{name: functools.partial(mlp, x, name, 5) for name in "abc"})
    gate = tf.nn.softmax(dense(x, "gate", 3))
    return {"logits": dense(tf.add_n([gate[:, i:i + 1] * y for i, y in enumerate(experts)]), "logits", 2)}


def text_convolutions(order: str) -> dict:
    x = tf.gather(weight("table", 10, 4), feed("ids", 6, dtype=tf.int32))
    pooled = in_order(order, peak=lambda: tf.reduce_max(conv(x, "peak", 4, 3), 1), mean=lambda: tf.reduce_mean(conv(x, "mean", 4, 3), 1))
    return {"logits": dense(tf.concat(pooled, 1), "logits", 2)}


def wide_and_deep(order: str) -> dict:
    features = feed("features", 4)
    raw, squares = in_order(order, raw=lambda: dense(features, "raw", 5), squares=lambda: dense(tf.square(features), "squares", 5))
    return {"logits": dense(relu(raw + squares), "logits", 2)}


def row(roles: str) -> dict:
    x = feed("features", 4)
    for role in roles.split():
        x = dense(x, role, 4, tf.tanh)
    return {"y": x}


def blocks(count: int) -> dict:
    x = dense(feed("features", 3), "stem", 6)
    for i in range(count):
        x += mlp(x, str(i), 6)
    return {"logits": dense(x, "logits", 2, name="logits")}


def branches(names: str) -> dict:
    x = conv(feed("image", 4, 4, 3), "stem", 4, 3)
    return {"y": dense(tf.add_n([conv(x, name, 4, 3, dilation_rate=2 if name == "c" else 1) for name in names]), "y", 2, name="y")}


def normalized_row(first: bool) -> dict:
    def norm(x: tf.Tensor, role: str) -> tf.Tensor:
        with part(role + "/norm", "gamma beta mean variance"):
            return v1.layers.batch_normalization(x)

    x = dense(feed("features", 3), "stem", 4)
    for role in "abc":
        x = dense(norm(x, role), role, 4, relu) if first else norm(dense(x, role, 4, relu), role)
    return {"logits": dense(x, "logits", 2)}


def units(named: bool) -> dict:
    x = conv(feed("image", 4, 4, 3), "stem", 4, 3, name="stem")
    for i in range(12):
        role = f"unit_{i // 3 + 1}/conv{i % 3 + 1}"
        x = conv(x, role, 4, (1, 3, 1)[i % 3], tf.tanh, role if named else f"conv2d_{1 + i * 5 % 12}")
    return {"y": x}


def stages(order: str) -> dict:
    x = feed("features", 4)
    for stage in order.split():
        with v1.variable_scope(stage):
            x = dense(dense(x, stage + "/a", 4, relu), stage + "/b", 4)
    return {"y": x}


def resized(inputs: int, hidden: int, classes: int, tokens: int) -> dict:
    """The names mislead, and the layers are made from the last to the first."""
    shapes = {"projection": (hidden, classes), "logits": (hidden, hidden), "patch_embedding": (inputs, hidden), "codes": (tokens, hidden)}
    variables = declare(shapes, names={role: role for role in shapes})
    x = tf.matmul(feed("features", inputs), variables["patch_embedding"]) + tf.gather(variables["codes"], feed("ids", dtype=tf.int32))
    return {"y": tf.matmul(relu(tf.matmul(x, variables["logits"])), variables["projection"])}


case("dqn-target-first", "A DQN builds its target net first.", lambda: dqn("online target"), lambda: dqn("target online"), **SWAPPED)
case("dqn-double", "A DQN became a double DQN, whose online net also reads the next state.",
     lambda: dqn("online target"), lambda: dqn("online target", True))
case("dqn-served", "A double DQN is served by its online net alone.", lambda: dqn("online target", True), lambda: dqn("", serves=True))
case("value-target-first", "A value net and its target read one input, and only the update tells them apart.",
     lambda: soft_actor_critic("value target"), lambda: soft_actor_critic("target value"), **SWAPPED)
case("gan-sampled", "A GAN with a gradient penalty is sampled from.", lambda: gan("fake real"), lambda: gan("", True))
case("gan-critic-first", "A GAN builds its critic first.", lambda: gan("fake real"), lambda: gan("real fake"))
case("cycle-directions", "A cycle GAN builds its two generators in the other order.", lambda: cycle("forth back"), lambda: cycle("back forth"), **SWAPPED)
case("cell-unrolled", "A cell in a loop is now unrolled.", lambda: gated_cell(False), lambda: gated_cell(True))
case("cell-one-step", "A language model that was trained on four steps is sampled from one step at a time.",
     lambda: language_model(4, trained=True), lambda: language_model(1), same=False)
case("translator-decodes", "A translator's decoder is run one step at a time.",
     lambda: translator("source target", False), lambda: translator("source target", True), same=False)
case("translator-tables", "A translator that decodes step by step makes its target table first.",
     lambda: translator("source target", False), lambda: translator("target source", True), same=False, **SWAPPED)
case("translator-upgraded", "On moving to 2.19, a translator makes its target table first.",
     lambda: translator("source target", False), lambda: translator("target source", False), **SWAPPED, **UPGRADED)
case("inception-served", "Two towers with an auxiliary head are served by one without.",
     lambda: inception("one three pool", 2, True), lambda: inception("one three pool"), same=False)
case("inception-served-swapped", "The serving graph builds the pooled branch first and the plain one last.",
     lambda: inception("one three pool", 2, True), lambda: inception("pool three one"), same=False, **SWAPPED)
case("decoder-cached", "A transformer decodes with a cache of keys and values.",
     lambda: transformer_decoder("query key value", False), lambda: transformer_decoder("query key value", True), same=False)
case("decoder-cached-swapped", "A transformer decodes with a cache, and makes its queries last.",
     lambda: transformer_decoder("query key value", False), lambda: transformer_decoder("key value query", True), same=False, **SWAPPED)
case("vae-mean-only", "An autoencoder is served without sampling.", lambda: sampled_autoencoder(False), lambda: sampled_autoencoder(True), same=False)
case("skips-moved", "Other layers of a stack have skip connections.", lambda: residual_stack("02"), lambda: residual_stack("13"), same=False)
case("heads-served", "Twin heads are served with a softmax on both.", lambda: two_heads(True), lambda: two_heads(False, True))
case("pyramid-served", "Serving drops an auxiliary head, and builds the branches in another order.",
     lambda: pyramid("a b c", True), lambda: pyramid("c b a", False), **SWAPPED)
case("head-misnamed", "A head whose weights are named like a table and a norm gets more outputs.",
     lambda: misnamed_head(5), lambda: misnamed_head(7), same=False, causes="head")
case("experts-rotated", "A mixture makes its experts in another order.", lambda: mixture("a b c"), lambda: mixture("c a b"), **SWAPPED)
case("poolings-swapped", "Two convolutions over text are made in the other order.",
     lambda: text_convolutions("peak mean"), lambda: text_convolutions("mean peak"), **SWAPPED)
case("squares-first", "The layer on the squared features is made before that on the raw ones.",
     lambda: wide_and_deep("raw squares"), lambda: wide_and_deep("squares raw"), **SWAPPED)
case("norms-moved-first", "A stack's unnamed norms now come before their blocks, and keep their order.",
     lambda: normalized_stack(False), lambda: normalized_stack(True), same=False)
case("batch-norms-first", "Each batch norm now comes before its layer.", lambda: normalized_row(False), lambda: normalized_row(True), same=False)
case("names-lost", "Named layers got automatic names, in a shuffled order.", lambda: units(True), lambda: units(False), **RENAMED)
case("stages-rewired", "Two named stages run in the other order, on purpose.",
     lambda: stages("smooth sharpen"), lambda: stages("sharpen smooth"), same=False)
case("encoder-alone", "Only the first half of an autoencoder of one width is kept.", lambda: row("a b c d"), lambda: row("a b"), same=False)
case("last-block-removed", "A residual stack lost its last block.", lambda: blocks(3), lambda: blocks(2), same=False)
case("branch-removed", "The last of three branches was removed.", lambda: branches("abc"), lambda: branches("ab"), same=False)
case("norms-in-scope", "A stack with unnamed norms moved into a scope.", lambda: normalized_stack(True), lambda: scoped("net", normalized_stack, True), **RENAMED)
case("sized-input", "The input doubled along with the width.", lambda: resized(3, 4, 2, 11), lambda: resized(7, 8, 2, 11), same=False, causes="input width")
case("sized-head", "The classes doubled along with the width.", lambda: resized(3, 4, 12, 11), lambda: resized(3, 8, 24, 11), same=False, causes="head width")
case("sized-vocabulary", "A table that is not called one grew.", lambda: resized(3, 4, 2, 11), lambda: resized(3, 4, 2, 13), same=False, causes="vocabulary")


# Objects


def with_roles(layer: tf.keras.layers.Layer, role: str, *inputs: tf.Tensor, **options: object) -> tf.Tensor:
    y = layer(*inputs, **options)
    for i, variable in enumerate(layer.weights):
        play(variable, f"{role}/{i}")
    return y


def keras_recurrent(order: str, dropout: float = 0.0) -> tuple:
    x = tf.keras.Input((4, 3))
    embedded = keras_dense(x, "embed", 4)
    states = [with_roles(tf.keras.layers.LSTM(4, go_backwards=name == "backward", dropout=dropout), name, embedded) for name in order.split()]
    model = tf.keras.Model(x, keras_dense(tf.keras.layers.Add()(states), "logits", 2))
    return model, lambda model: model(sample("sequence", (None, 4, 3)))


def keras_residual(order: str, dropout: bool = False) -> tuple:
    def unit(y: tf.Tensor, role: str, strides: int = 1) -> tf.Tensor:
        y = with_roles(tf.keras.layers.Conv2D(3, 3, strides, "same"), role, y)
        return with_roles(tf.keras.layers.LayerNormalization(), role + "/norm", y)

    image = tf.keras.Input((4, 4, 3))
    paths = {"branch": unit(relu(unit(image, "a", 2)), "b"), "shortcut": unit(image, "shortcut", 2)}
    x = tf.keras.layers.Add()([paths[name] for name in order.split()])
    x = tf.keras.layers.GlobalAveragePooling2D()(tf.keras.layers.SpatialDropout2D(0.5)(x) if dropout else x)
    return tf.keras.Model(image, keras_dense(x, "logits", 2)), lambda model: model(sample("image", (None, 4, 4, 3)))


def looped_module(order: str) -> tuple:
    class Refiner(tf.Module):
        def __init__(self) -> None:
            super().__init__()
            self.layers = [Linear(name, 4, 4) for name in order.split()]

        @tf.function
        def step(self, x: tf.Tensor) -> tf.Tensor:
            layers = dict(zip(order.split(), self.layers))
            if tf.reduce_mean(x) > 0:
                return tf.tanh(layers["up"](x))
            return tf.tanh(layers["down"](x))

        @tf.function(input_signature=[tf.TensorSpec((None, 4))])
        def __call__(self, x: tf.Tensor) -> tf.Tensor:
            layers = dict(zip(order.split(), self.layers))
            for _ in tf.range(2):
                x = layers["mix"](tf.map_fn(lambda row: self.step(row[None])[0], x))
            return layers["out"](x)

    return Refiner(), lambda model: model(sample("points", (None, 4)))


def listed_stack(reverse: bool) -> tuple:
    class Stack(tf.Module):
        def __init__(self) -> None:
            super().__init__()
            self.ups = [Linear(f"up{i}", 4, 4) for i in range(3)][::-1 if reverse else 1]

        @tf.function(input_signature=[tf.TensorSpec((None, 4))])
        def __call__(self, x: tf.Tensor) -> tf.Tensor:
            for layer in self.ups[::-1 if reverse else 1]:
                x = relu(layer(x))
            return x

    return Stack(), lambda model: model(sample("points", (None, 4)))


object_case("keras-directions", "A Keras model lists its backward LSTM first.",
            lambda: keras_recurrent("forward backward"), lambda: keras_recurrent("backward forward"), **SWAPPED)
object_case("keras-recurrent-dropout", "Two Keras LSTMs got dropout.", lambda: keras_recurrent("forward backward"), lambda: keras_recurrent("forward backward", 0.5))
object_case("keras-shortcut-first", "A Keras block adds its shortcut first, which renumbers its layers.",
            lambda: keras_residual("branch shortcut"), lambda: keras_residual("shortcut branch", True), **SWAPPED)
object_case("module-loops", "A module with a cond in two loops lists its layers in another order.",
            lambda: looped_module("up down mix out"), lambda: looped_module("mix down up out"), **SWAPPED)
object_case("module-list-reversed", "A decoder keeps its layers in the other order, and runs them backwards.",
            lambda: listed_stack(False), lambda: listed_stack(True), **SWAPPED)
