"""Object-based cases from many model families, under TensorFlow 2.19. Importing cases_tf2 builds its cases too."""
import keras as keras3
import tensorflow as tf
import tf_keras as keras

from cases_tf2 import FILL, Checkpoint, case, held, judge, weights, write


def module(**attributes):
    made = tf.Module()
    for name, value in attributes.items():
        setattr(made, name, value)
    return made


def tree(build, dtype=tf.float32):
    """build makes a Checkpoint's attributes, given a function that makes a layer with a role."""
    roles = {}

    def linear(role, *shape):
        w, b = tf.Variable(tf.zeros(shape, dtype), name="w"), tf.Variable(tf.zeros(shape[-1:], dtype), name="b")
        roles.update({role + "/kernel": w, role + "/bias": b})
        return module(w=w, b=b)

    return Checkpoint(**build(linear)), roles


def residual(attribute="blocks", dtype=tf.float32):
    def build(linear):
        listed = [module(up=linear(f"{i}/up", 4, 6), down=linear(f"{i}/down", 6, 4)) for i in range(3)]
        return {"net": module(stem=linear("stem", 5, 4), out=linear("out", 4, 3), **{attribute: listed})}
    return tree(build, dtype)


def pipeline(*layers):
    return tree(lambda linear: {"net": module(layers=[linear(*layer) for layer in layers])})


def tasks(contain):
    def build(linear):
        heads = [linear(role, 6, units) for role, units in (("colour", 5), ("size", 3), ("price", 1))]
        return {"model": module(trunk=linear("trunk", 8, 6), heads=contain(heads))}
    return tree(build)


def agent(*critics):
    return tree(lambda linear: {"actor": module(layers=[linear("actor/0", 5, 6), linear("actor/1", 6, 2)]), **{
        name: module(layers=[linear(f"q{i}/0", 7, 6), linear(f"q{i}/1", 6, 1)]) for i, name in enumerate(critics)}})


def towers():
    return tree(lambda linear: {"user": linear("user", 7, 4), "item": linear("item", 9, 4), "score": linear("score", 8, 1)})


def branches(library=keras, words=19, classes=3, extra=False):
    """A functional model of a text branch and a numeric one, which may get a second layer."""
    layers = {"text": library.layers.Dense(5), "numbers": library.layers.Dense(6), "joined": library.layers.Dense(7),
              "out": library.layers.Dense(classes)}
    table, ids, numbers = library.layers.Embedding(words, 4), library.Input((), dtype="int32"), library.Input((2,))
    right = layers["numbers"](numbers)
    if extra:
        layers["extra"] = library.layers.Dense(6)
        right = layers["extra"](right)
    joined = library.layers.Concatenate()([layers["text"](table(ids)), right])
    model = library.Model([ids, numbers], layers["out"](layers["joined"](joined)))
    return model, dict(weights(layers), words=table.embeddings)


def keras3_training(optimizer=None, classes=3):
    layers = {"hidden": keras3.layers.Dense(6), "out": keras3.layers.Dense(classes)}
    model = keras3.Sequential([keras3.Input((4,)), *layers.values()])
    roles, root = weights(layers), Checkpoint(model=model)
    if optimizer:
        root.optimizer = made = optimizer()
        made.build(model.trainable_variables)
        for role, m, v in zip(weights(layers), made._momentums, made._velocities):
            roles.update({role + "/m": m, role + "/v": v})
        roles.update(step=made.iterations, rate=made._learning_rate)
    return root, roles


case("module-list-renamed", "A list of identical blocks went from 'blocks' to 'stages', and the model to float64.",
     residual, lambda: residual(attribute="stages", dtype=tf.float64), causes="scope dtype", also="naming", fix=["--cast"])
case("module-list-shifted", "A projection was put at the front of a list of layers.",
     lambda: pipeline(("a", 5, 7), ("b", 7, 4), ("c", 4, 2)), lambda: pipeline(("new", 9, 5), ("a", 5, 7), ("b", 7, 4), ("c", 4, 2)),
     causes="numbering", also="depth new_variables", fix=FILL)
case("module-list-to-dict", "A list of three heads of different sizes became a dict.",
     lambda: tasks(list), lambda: tasks(lambda heads: dict(zip(("colour", "size", "price"), heads))), causes="scope", also="naming")
case("module-twin-critics", "Twin critics, critic_1 and critic_2, became q1 and q2.",
     lambda: agent("critic_1", "critic_2"), lambda: agent("q1", "q2"), causes="scope", also="naming")
case("functional-longer-branch", "One branch of a functional model got a second layer, which renumbers the layers of both.",
     branches, lambda: branches(extra=True), causes="numbering", also="new_variables depth", fix=FILL)
case("functional-new-data", "A functional model with two inputs has 26 words for 19 and 8 classes for 3.",
     lambda: held(branches()), lambda: held(branches(words=26, classes=8)), causes="vocabulary head", fix=["--resize"])
case("keras-3-resume", "A Keras 3 model with a built Adam is restored from a checkpoint without an optimizer.",
     keras3_training, lambda: keras3_training(keras3.optimizers.Adam), causes="training_state", fix=FILL)
case("keras-3-classes", "A Keras 3 model with a built Adam has 5 classes for 3.",
     lambda: keras3_training(keras3.optimizers.Adam), lambda: keras3_training(keras3.optimizers.Adam, 5), causes="head", fix=["--resize"])

# The other halves of these two are in cases_families_upgrade.py.
judge("towers-into-module", "Checkpoint.restore is given a Saver's checkpoint, and the module's variables are all named w or b.",
      towers, causes="key_style", also="naming scope")
write("module-into-towers", towers)
