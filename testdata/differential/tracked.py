"""Saves and restores object-based programs, whatever they are built of."""

import numpy as np
import tensorflow as tf
from marks import FIRST_SAVED, FIRST_WANTED, IS_TF1, filled, mark_of, marks_in, observe

if IS_TF1:
    from tensorflow.python.training.tracking.util import list_objects
else:
    import keras
    import tf_keras
    from tensorflow.python.checkpoint.checkpoint import list_objects

KERAS_2 = tf.keras if IS_TF1 else tf_keras
OPTIMIZERS = {"v1": tf.compat.v1.train.AdamOptimizer}
if IS_TF1:
    OPTIMIZERS.update(legacy=tf.keras.optimizers.Adam, legacy_rmsprop=tf.keras.optimizers.RMSprop)
else:
    OPTIMIZERS.update(legacy=tf_keras.optimizers.legacy.Adam, legacy_rmsprop=tf_keras.optimizers.legacy.RMSprop)
    OPTIMIZERS.update(new=tf_keras.optimizers.Adam, new_rmsprop=tf_keras.optimizers.RMSprop)
    OPTIMIZERS.update(keras3=keras.optimizers.Adam, keras3_rmsprop=keras.optimizers.RMSprop)


def build_optimizer(optimizer, variables):
    if variables and hasattr(optimizer, "build"):
        optimizer.build(variables)
    elif variables:
        optimizer.apply_gradients([(tf.zeros_like(v), v) for v in variables])


def is_table(obj):
    return hasattr(obj, "key_dtype")


def give_marks(root, first, form):
    """Returns the variables and tables below root, by their new marks."""
    if form == "SavedModel" and isinstance(root, tf.train.Checkpoint):
        root.save_counter.assign(0)  # the export would create it
    holders = [obj for obj in list_objects(root) if is_table(obj) or hasattr(obj, "numpy")]
    for mark, obj in enumerate(holders, first):
        if is_table(obj):
            obj.insert(filled([1], "int64", mark), filled([1], obj.value_dtype.name, mark))
        else:
            obj.assign(filled(np.shape(obj.numpy()), tf.as_dtype(obj.dtype).name, mark))
    return dict(enumerate(holders, first))


def current_mark(obj):
    return mark_of(obj.export()[0].numpy() if is_table(obj) else obj.numpy())


def write(root, prefix, form):
    """Returns the path to give to tfreconcile, and the checkpoint's prefix."""
    if form == "SavedModel":
        tf.saved_model.save(root, prefix, signatures={})
        return prefix, prefix + "/variables/variables"
    if isinstance(root, tf.train.Checkpoint):
        root.write(prefix)
    else:
        root.save_weights(prefix)
    return prefix, prefix


def save(root, folder, form="checkpoint"):
    give_marks(root, FIRST_SAVED, form)
    prefix = write(root, folder + "/saved", form)[1]
    return prefix, marks_in(prefix)


def restore(root, folder, form, prefix, saved, changes):
    """Writes root as the model, then restores into it: by load_weights if it is a Keras model."""
    holders = give_marks(root, FIRST_WANTED, form)
    path, values = write(root, folder + "/model", form)
    # An export also stores what the running program does not track, such as metrics.
    wanted = {key: holders[mark] for key, mark in marks_in(values).items() if mark in holders}
    loader = "restore" if isinstance(root, tf.train.Checkpoint) else "load_weights"
    outcome = observe(
        lambda: getattr(root, loader)(prefix).expect_partial(), lambda: {key: current_mark(obj) for key, obj in wanted.items()}, saved
    )
    return {"checkpoint": prefix, "model": path, "form": form, "loader": loader, "changes": changes, **outcome}
