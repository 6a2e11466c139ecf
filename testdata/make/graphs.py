"""Writes testdata/graphs. Run it in testdata/ once with each TensorFlow:

    for v in 1.1 1.14 2.19; do ./tf-python $v make/graphs.py; done
"""
import glob
import json
import os
import shutil
import tempfile

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

v1 = tf if tf.__version__.startswith("1.1.") else tf.compat.v1
OUT = os.path.abspath("graphs")


def write(name, data):
    path = os.path.join(OUT, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as out:
        out.write(data if isinstance(data, bytes) else data.encode())


def write_both(name, message):
    write(name, message.SerializeToString())
    write(name.replace(".pb", "") + ".pbtxt", text_format.MessageToString(message))


def sinks():
    """Every way to receive a value, in every kind of file."""
    v1.get_variable("dense/kernel", [3, 2], use_resource=False)
    v1.get_variable("resource", [4], use_resource=True)
    v1.get_variable("embedding", [5, 2], partitioner=v1.fixed_size_partitioner(2), use_resource=False)
    v1.Variable(tf.zeros([2]), name="free", validate_shape=False, use_resource=False)
    v1.Variable(0, name="local", collections=[v1.GraphKeys.LOCAL_VARIABLES], trainable=False)
    v1.train.get_or_create_global_step()
    tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="table")
    graph = v1.get_default_graph()
    write("no-saver.pb", graph.as_graph_def().SerializeToString())
    write("no-saver.meta", v1.train.export_meta_graph().SerializeToString())
    meta = v1.train.Saver(sharded=True).export_meta_graph()
    write_both("sinks.meta", meta)
    write_both("sinks.pb", graph.as_graph_def())
    writer = v1.summary.FileWriter("events", graph)
    writer.add_meta_graph(meta)
    writer.add_summary(v1.Summary(value=[v1.Summary.Value(tag="loss", simple_value=1)]), 1)
    writer.close()
    shutil.copy(glob.glob("events/*")[0], os.path.join(OUT, "sinks.tfevents"))


def savers():
    body, head = v1.get_variable("net/body", [2, 3]), v1.get_variable("net/head", [3])
    v1.train.Saver({"old/body": body}, reshape=True)
    write("savers.meta", v1.train.Saver([body, head]).export_meta_graph().SerializeToString())
    write("savers.pb", v1.get_default_graph().as_graph_def().SerializeToString())


def warm_start():
    with tf.Graph().as_default(), v1.Session() as session:
        session.run(v1.get_variable("old", [2]).initializer)
        v1.train.Saver().save(session, "pretrained/model")
    v1.get_variable("body", [2])
    v1.get_variable("head", [1])
    v1.train.init_from_checkpoint("pretrained/model", {"old": "body"})
    v1.train.Saver()
    write("warm-start.pb", v1.get_default_graph().as_graph_def().SerializeToString())


def frozen():
    x = v1.placeholder(tf.float32, [None, 3], name="x")
    tf.matmul(x, v1.get_variable("w", [3, 2], initializer=v1.ones_initializer()), name="y")
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        write("frozen.pb", v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
              .SerializeToString())


def tags():
    builder = v1.saved_model.Builder("tags")
    with v1.Session() as session:
        session.run(v1.get_variable("w", [2]).initializer)
        builder.add_meta_graph_and_variables(session, ["eval"])
        v1.get_variable("w/Momentum", [2])
        builder.add_meta_graph(["train", "gpu"])
    builder.save()
    with open("tags/saved_model.pb", "rb") as file:
        write("tags/saved_model.pb", file.read())


def initializers(name, resource):
    """Writes a graph, and what TensorFlow gives for the variables that are not random."""
    def variable(key, initializer, shape=None, **more):
        return v1.get_variable(key, shape, initializer=initializer, use_resource=resource, **more)

    def joined(shape, dtype, partition_info):
        return tf.fill(shape, float(partition_info.var_offset[1])) + np.arange(6, dtype="f").reshape(3, 2)

    ramp = variable("ramp", np.arange(600, dtype="f").reshape(20, 30))
    start = ramp if resource else ramp.initialized_value()
    variable("decay", 0.9)
    variable("zeros", v1.zeros_initializer(), [40, 26])
    variable("half", np.array([0.5, -2, 1e-3], np.float16))
    variable("integers", np.array([-3, 2**40], np.int64))
    variable("flag", True)
    variable("computed", tf.cast(tf.sqrt(tf.constant([4.0, 10.0])) * 3 - 1, tf.int32))
    variable("gates", tf.concat([tf.zeros([2]), tf.ones([2]), tf.zeros([4])], 0))
    variable("like", v1.zeros_like(start, optimize=False))
    variable("copy", start * 2)
    variable("columns", joined, [3, 4], partitioner=v1.fixed_size_partitioner(2, axis=1))
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        values = {v.op.name: session.run(v) for v in v1.global_variables()}
    values["columns"] = np.hstack([values.pop(f"columns/part_{i}") for i in range(2)])
    flat = {key: np.ravel(value).astype(float).tolist() for key, value in sorted(values.items())}
    write("initializers.json", json.dumps(flat))  # every TensorFlow gives the same
    glorot = variable("random/glorot", v1.glorot_uniform_initializer(), [100, 50])
    variable("random/normal", v1.random_normal_initializer(1, 0.5), [5000])
    variable("random/truncated", v1.truncated_normal_initializer(0, 0.02), [5000])
    variable("random/stateless", tf.random.stateless_uniform([5000], [1, 2], 2, 3))
    variable("random/integers", tf.random.uniform([5000], -2, 3, tf.int32))
    variable("refused/orthogonal", v1.orthogonal_initializer(), [2, 2])
    variable("refused/huge", np.int64(2**53 + 1))
    variable("refused/string", "text")
    v1.train.ExponentialMovingAverage(0.9).apply([glorot])
    meta = v1.train.Saver().export_meta_graph()
    meta.meta_info_def.ClearField("stripped_op_list")
    write(name + ".meta", meta.SerializeToString())
    if not resource:
        write(name + ".pbtxt", text_format.MessageToString(meta.graph_def))


def oldest():
    v1.get_variable("weights", [3, 2])
    v1.Variable(0, name="step", trainable=False)
    write("tf1.1.meta", v1.train.Saver().export_meta_graph().SerializeToString())


def objects():
    from tensorflow.core.protobuf import saved_model_pb2

    model = tf.Module()
    model.kernel = tf.Variable(tf.ones([3, 2]), name="dense/kernel")
    model.step = tf.Variable(0, dtype=tf.int64, trainable=False, name="step")
    model.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    model.call = tf.function(lambda x: tf.nn.elu(x @ model.kernel), input_signature=[tf.TensorSpec([None, 3])])
    tf.saved_model.save(model, "objects")
    with open("objects/saved_model.pb", "rb") as file:
        saved = saved_model_pb2.SavedModel.FromString(file.read())
    write("tf2/saved_model.pb", saved.SerializeToString())
    write("tf2-text/saved_model.pbtxt", text_format.MessageToString(saved))


def main():
    jobs = {
        "1.1": [oldest],
        "1.14": [sinks, savers, warm_start, frozen, tags, lambda: initializers("initializers", False)],
        "2.19": [lambda: initializers("initializers-tf2", True)],
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        version = tf.__version__.rsplit(".", 1)[0]
        for job in jobs[version]:
            with tf.Graph().as_default():
                job()
        if version == "2.19":
            objects()


if __name__ == "__main__":
    main()
