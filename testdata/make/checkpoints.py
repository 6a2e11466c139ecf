"""Writes the fixtures in testdata/checkpoints with real TensorFlow.

    testdata/tf-python 2.19 testdata/make/checkpoints.py
    testdata/tf-python 1.14 testdata/make/checkpoints.py

A numeric tensor counts 0, 1, 2, ... in row-major order, less 2 where the type has a sign, so that
tests know its values from its shape.
"""
import os
import shutil

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_io_ops as ops

ROOT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "checkpoints")
V1_DTYPES = ["float32", "float64", "float16", "int8", "int16", "int32", "int64", "uint8", "uint16", "bool",
             "complex64", "complex128", "qint8", "quint8", "qint32", "string"]
V2_DTYPES = V1_DTYPES + ["bfloat16", "uint32", "uint64", "qint16", "quint16", "float8_e5m2", "float8_e4m3fn",
                         "int4", "uint4"]


def counting(dtype, shape):
    numbers = np.arange(int(np.prod(shape))).reshape(shape)
    if dtype == "string":
        return np.vectorize(lambda n: b"x" * n, otypes=[object])(numbers)
    if dtype == "bool":
        return numbers % 2 == 1
    if "uint" not in dtype:
        numbers = numbers - 2
    if dtype.startswith("complex"):
        numbers = numbers + 1j
    return np.asarray(numbers).astype(dtype.lstrip("q") if "q" in dtype else tf.as_dtype(dtype).as_numpy_dtype)


def constant(dtype, values):
    if dtype.startswith("q"):
        return tf.bitcast(tf.constant(values), tf.as_dtype(dtype))
    return tf.constant(values, tf.as_dtype(dtype))


def whole(key, dtype, shape):
    return [(key, "", constant(dtype, counting(dtype, shape)))]


def cut(key, dtype, shape, *specs):
    rows = []
    for spec in specs:
        extents = [None if text == "-" else [int(n) for n in text.split(",")] for text in spec.split(":")]
        where = tuple(slice(e[0], e[0] + e[1]) if e else slice(None) for e in extents)
        rows.append((key, " ".join(map(str, shape)) + " " + spec, constant(dtype, counting(dtype, shape)[where])))
    return rows


def every(dtypes):
    rows = [row for dtype in dtypes for row in whole(dtype, dtype, [2, 3])]
    return rows + whole("scalar", "int64", []) + whole("empty", "float32", [0, 4])


def partitioned():
    return (cut("rows", "float32", [100, 3], "0,70:-", "70,30:-")
            + cut("columns", "int32", [4, 5], "0,4:0,2", "0,4:2,3")
            + cut("blocks", "float64", [3, 4, 5], "0,1:-:-", "1,2:0,3:0,2", "1,2:0,3:2,3", "1,2:3,1:-")
            + cut("half", "float16", [4, 2], "0,2:0,2", "2,2:0,2")
            + cut("words", "string", [2, 3], "-:0,1", "-:1,2")
            + cut(b"odd\x00\xff", "uint8", [9], "0,4", "4,5"))


def fresh(name):
    folder = os.path.join(ROOT, name)
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)
    return os.path.join(folder, "model")


def save(op, path, rows):
    keys, specs, tensors = zip(*rows)
    done = op(path, list(keys), list(specs), list(tensors))
    if not tf.executing_eagerly():
        tf.compat.v1.Session().run(done)


def write_bundles():
    save(ops.save_v2, fresh("dtypes"), sorted(every(V2_DTYPES), key=lambda row: row[0]))
    save(ops.save_v2, fresh("slices"), partitioned())

    prefix = fresh("shards")
    rows = cut("rows", "float32", [6, 2], "0,2:-", "2,4:-")
    save(ops.save_v2, prefix + "-a", rows[:1] + whole("first", "int32", [3]))
    save(ops.save_v2, prefix + "-b", rows[1:] + whole("second", "int32", [4]))
    ops.merge_v2_checkpoints([prefix + "-a", prefix + "-b"], prefix)

    # Long keys with little in common fill a second block of the index.
    keys = [f"{3 * n:03}/" + "k" * 2000 for n in range(140)]
    save(ops.save_v2, fresh("blocks"), [row for key in keys for row in whole(key, "uint8", [2])])

    ragged = tf.ragged.constant([[1, 2], [3]])
    encoded = tf.raw_ops.RaggedTensorToVariant(
        rt_nested_splits=[ragged.row_splits], rt_dense_values=ragged.values, batched_input=True)
    save(ops.save_v2, fresh("variants"), [("ragged", "", encoded)])


def write_tables():
    save(ops.save_slices, fresh("v1"), every(V1_DTYPES))
    prefix, rows = fresh("v1-shards"), partitioned()
    for number in range(2):
        save(ops.save_slices, f"{prefix}-{number:05}-of-00002", rows[number::2])


if __name__ == "__main__":
    if tf.__version__.startswith("1."):
        write_tables()
    else:
        write_bundles()
