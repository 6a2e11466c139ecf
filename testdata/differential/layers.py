"""Random Keras models: Sequential, functional and subclassed, in Keras 2 and 3."""

import copy

import tensorflow as tf
import tracked
from marks import FIRST_SAVED, IS_TF1, marks_in, v1

STYLES = ["sequential", "functional", "subclassed"]


def random_layer(rng):
    kind = rng.choice(["dense"] * 5 + ["no_bias", "norm", "relu", "dropout", "block"])
    return {"kind": kind, "units": rng.choice([3, 3, 3, 4]), "attribute": f"part{rng.randrange(10**6)}"}


def random_model(rng, version):
    optimizers = [name for name in sorted(tracked.OPTIMIZERS) if name.startswith("keras3") == (version == 3)]
    return {
        "version": version,
        "style": rng.choice(STYLES),
        "layers": [dict(random_layer(rng), kind="dense")] + [random_layer(rng) for _ in range(rng.randrange(4))],
        "optimizer": rng.choice([None, rng.choice(optimizers), rng.choice(optimizers)]),
        "optimizer_built": rng.random() < 0.7,
        "compiled": rng.random() < 0.5,
        "save_counter": rng.random() < 0.7,
        "built": rng.random() < 0.9,
        "root": rng.choice(["model", "model", "net"] + ["weights"] * 3 * (version == 2) + ["root"] * (not IS_TF1)),
    }


def changed(rng, model):
    model, changes = copy.deepcopy(model), []
    layers = model["layers"]
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        fields = ["style", "optimizer", "optimizer", "optimizer_built", "compiled", "built", "root", "save_counter"]
        change = rng.choice(["insert", "insert", "remove", "units", "kind", "attribute", "version"] + fields)
        at = rng.randrange(len(layers))
        if change == "insert":
            layers.insert(at, random_layer(rng))
        elif change == "remove" and len(layers) > 1:
            del layers[at]
        elif change in layers[at]:
            layers[at][change] = random_layer(rng)[change]
        elif change == "version" and not IS_TF1:
            other = random_model(rng, 5 - model["version"])
            model.update(version=other["version"], optimizer=other["optimizer"], root="model")
        elif change in fields:
            model[change] = random_model(rng, model["version"])[change]
        changes.append(change)
    return model, changes


def create(keras, spec):
    return {
        "dense": lambda: keras.layers.Dense(spec["units"]),
        "no_bias": lambda: keras.layers.Dense(spec["units"], use_bias=False),
        "norm": keras.layers.BatchNormalization,
        "relu": keras.layers.ReLU,
        "dropout": lambda: keras.layers.Dropout(0.5),
        "block": lambda: keras.Sequential([keras.layers.Dense(spec["units"]), keras.layers.ReLU()]),
    }[spec["kind"]]()


def network(model):
    keras = tracked.keras if model["version"] == 3 else tracked.KERAS_2
    keras.backend.clear_session()
    layers = [create(keras, spec) for spec in model["layers"]]

    def apply(x):
        for layer in layers:
            x = layer(x)
        return x

    class Subclassed(keras.Model):
        def call(self, x):
            return apply(x)

    if model["style"] == "functional":
        inputs = keras.Input([3])
        return keras.Model(inputs, apply(inputs))
    if model["style"] == "sequential":
        return keras.Sequential(layers)
    net = Subclassed()
    for spec, layer in zip(model["layers"], layers):
        setattr(net, spec["attribute"], layer)
    return net


def build(model, must_build=False):
    """Returns the object to save or to restore into."""
    net, beside = network(model), {}
    if model["built"] or must_build or model["root"] == "weights":  # save_weights refuses an unbuilt model
        net(tf.zeros([1, 3]))
    if model["optimizer"]:
        optimizer = tracked.OPTIMIZERS[model["optimizer"]]()
        if model["optimizer_built"] and net.built:
            tracked.build_optimizer(optimizer, net.trainable_variables)
        if (model["compiled"] or model["root"] == "weights") and not (IS_TF1 and model["optimizer"] == "v1"):
            net.compile(optimizer, "mse")
        else:
            beside["optimizer"] = optimizer
    if model["root"] == "weights":
        return net
    root = tf.train.Checkpoint(**{model["root"]: net}, **beside)
    if model["save_counter"]:
        root.save_counter.assign(0)
    return root


def random_form(rng, model):
    # Checkpoint(root=...) cannot be exported, and 1.14 exports no Keras model without a signature.
    return "SavedModel" if rng.random() < 0.25 and model["root"] != "root" and model["built"] else "checkpoint"


def pair(rng, folder, version):
    model = random_model(rng, version)
    prefix, saved = tracked.save(build(model, True), folder, random_form(rng, model))
    model, changes = changed(rng, model)
    return tracked.restore(build(model), folder, random_form(rng, model), prefix, saved, changes)


def from_saver(rng, folder):
    """The checkpoint holds a Keras model's weights under their own names."""
    model = random_model(rng, 2 if IS_TF1 else rng.choice([2, 2, 3]))
    weights = {getattr(w, "path", None) or w.name.split(":")[0]: w for w in build(dict(model, root="weights"), True).weights}
    with tf.Graph().as_default(), v1.Session() as session:
        copies = {name: v1.Variable(tf.fill(list(w.shape), float(mark))) for mark, (name, w) in enumerate(weights.items(), FIRST_SAVED)}
        session.run(v1.global_variables_initializer())
        prefix = v1.train.Saver(copies).save(session, folder + "/saved", write_meta_graph=False, write_state=False)
    model, changes = changed(rng, model)
    return tracked.restore(build(model), folder, random_form(rng, model), prefix, marks_in(prefix), changes)
