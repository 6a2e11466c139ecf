"""Lists one small model in each way that TensorFlow offers: listings.py FOLDER."""
import contextlib
import os
import pprint
import sys
import tempfile

import tensorflow
from tensorflow.python.tools import inspect_checkpoint

MODERN = not tensorflow.__version__.startswith("1.1.")
tf = tensorflow.compat.v1 if MODERN else tensorflow


def forms(path):
    reader = tf.train.NewCheckpointReader(path)
    yield "inspect_values", lambda: inspect_checkpoint.print_tensors_in_checkpoint_file(path, "", True)
    yield "shape_map", lambda: print(reader.get_variable_to_shape_map())
    yield "global_variables", lambda: print(tf.global_variables())
    yield "print_loop", lambda: [print(v.name, v.dtype, v.get_shape()) for v in tf.global_variables()]
    if tensorflow.__version__ >= "2":  # older ones fail on a partitioned variable
        yield "inspect", lambda: inspect_checkpoint.print_tensors_in_checkpoint_file(path, "", False)
    if MODERN:
        yield "list_variables", lambda: pprint.pprint(tf.train.list_variables(path))
        yield "dtype_map", lambda: pprint.pprint(reader.get_variable_to_dtype_map())


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, tf.Graph().as_default(), tf.Session() as session:
        tf.Variable(7, name="global_step", dtype=tf.int64)
        tf.get_variable("net/fc/kernel", (4, 3), initializer=tf.ones_initializer())
        tf.get_variable("net/fc/bias", (3,), initializer=tf.zeros_initializer())
        tf.get_variable("net/emb", (5, 2), initializer=tf.ones_initializer(), partitioner=tf.fixed_size_partitioner(2))
        session.run(tf.global_variables_initializer())
        for name, show in forms(tf.train.Saver().save(session, scratch + "/model.ckpt")):
            with open(os.path.join(folder, name + ".txt"), "w") as file, contextlib.redirect_stdout(file):
                show()


main(sys.argv[1])
