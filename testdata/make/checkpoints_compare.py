"""Has real TensorFlow restore pairs of checkpoints, and fails unless each pair is equal.

    testdata/tf-python VERSION testdata/make/checkpoints_compare.py PAIRS.json

The file lists {"original", "copy", "reads": [{"key" (base64), "dtype", "spec"}]}, where the copy is
a folder and each key has gained the scope "new/".
"""
import base64
import json
import sys

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import gen_io_ops as ops


def restore(session, prefix, key, spec, dtype):
    tensor = ops.restore_v2(prefix, [key], [spec], [dtype])[0]
    if dtype == tf.variant:
        tensor = tf.raw_ops.RaggedTensorFromVariant(
            encoded_ragged=tensor, input_ragged_rank=0, output_ragged_rank=1, Tvalues=tf.int32, Tsplits=tf.int64)[1]
    return np.asarray(session.run(tensor))


def main():
    tf.disable_eager_execution()
    with open(sys.argv[1]) as file:
        pairs = json.load(file)
    compared = 0
    for pair in pairs:
        copy = tf.train.latest_checkpoint(pair["copy"])
        for read in pair["reads"]:
            key, dtype = base64.b64decode(read["key"]), tf.as_dtype(read["dtype"])
            with tf.Session(graph=tf.Graph()) as session:
                want = restore(session, pair["original"], key, read["spec"], dtype)
                got = restore(session, copy, b"new/" + key, read["spec"], dtype)
            assert want.shape == got.shape and want.tolist() == got.tolist(), (copy, key, want, got)
            compared += 1
    print("compared", compared)


if __name__ == "__main__":
    main()
