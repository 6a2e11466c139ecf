"""Gives every variable a number of its own, so that a restored value shows where it came from."""

import re

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import lookup_ops

v1 = tf.compat.v1
IS_TF1 = tf.__version__.startswith("1.")

# float16 holds whole numbers exactly up to 2048.
FIRST_SAVED, FIRST_WANTED = 1, 1001

FAULTS = {
    "missing": r"not found in checkpoint|Existing variables not in the checkpoint|attributes which were not restored",
    "dtype": r"does not equal (original|restored) dtype|[Ee]xpected to restore a tensor of type|wrong dtype|Expected dtype|conversion requested",
    "shape": r"shapes of both tensors|shape_and_slice spec|Input to reshape|incompatible tensor with shape|Shapes .* are incompatible",
}


def filled(shape, dtype, mark):
    if dtype == "string":
        return np.full(shape, str(mark).encode(), object)
    return np.full(shape, mark, tf.as_dtype(dtype).as_numpy_dtype)


def mark_of(value):
    """The number that fills the value, or None."""
    try:
        marks = {int(x) for x in np.ravel(value).tolist()}
    except ValueError:
        return None
    return marks.pop() if len(marks) == 1 else None


def marks_in(prefix):
    reader = tf.train.load_checkpoint(prefix)
    keys = [key for key in reader.get_variable_to_shape_map() if "OBJECT_GRAPH" not in key and "OBJECT_CONFIG" not in key]
    return {key: mark_of(reader.get_tensor(key)) for key in keys}


def new_table(dtype, name):
    return lookup_ops.MutableHashTable(tf.int64, tf.as_dtype(dtype), 0, name=name)


def fault_in(message):
    """The status that an error speaks of, or "" for one about slices or about the restore as a whole."""
    return next((fault for fault, wording in FAULTS.items() if re.search(wording, message)), "")


def observe(restore, read, saved):
    """Runs a restore. read() then gives each wanted key's mark, or None for a value of another shape."""
    try:
        restore()
    except (tf.errors.OpError, ValueError, AssertionError, AttributeError, TypeError) as error:
        message = " ".join(str(error).split("Original stack trace")[0].split())
        return {"verdict": "fails", "error": f"{type(error).__name__}: {message[-400:]}", "fault": fault_in(message)}
    holds = {key: [k for k, m in saved.items() if m == mark and m is not None] for key, mark in read().items()}
    return {"verdict": "restores" if all(holds.values()) else "silently_wrong", "holds": holds}
