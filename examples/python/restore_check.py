"""Asks tfreconcile whether a checkpoint restores into a model that lives only in memory.

Copy this file into your project. It needs Python 3.7, TensorFlow 1.14 or 2, and tfreconcile on the PATH.
The program is sent a description of the model through a pipe. No file is written.
"""

from __future__ import annotations

import json
import os
import subprocess
import warnings
from typing import Any

import tensorflow
import tensorflow.compat.v1 as tf

# TensorFlow has no public way to list a model's objects short of saving them.
if tf.__version__.startswith("1."):
    from tensorflow.python.training.tracking.graph_view import ObjectGraphView

    list_objects = ObjectGraphView.list_objects
else:
    from tensorflow.python.checkpoint.graph_view import ObjectGraphView
    from tensorflow.python.checkpoint.util import list_objects  # type: ignore[no-redef]


class RestoreError(Exception):
    """The restore would go wrong, or there is no answer. The message is the report's text, and report its JSON."""

    def __init__(self, text: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(text)
        self.report = report or {}


def check(checkpoint: str | os.PathLike[str], model: Any, *flags: str) -> str:
    """Returns the prefix to restore from, or raises RestoreError. Flags, such as "--strict", go to `tfreconcile check`.

    The model is a Saver, a Graph (for its default Saver), a tf.train.Checkpoint, or a Keras 2 model (for load_weights).
    """
    if isinstance(model, tf.Graph):
        loader, description = "saver", _describe_graph(model, None)
    elif isinstance(model, tf.train.Saver):
        loader, description = "saver", _describe_saver(model)
    elif isinstance(model, (tf.train.Checkpoint, tensorflow.train.Checkpoint)):
        loader, description = "restore", _describe_objects(model._saver._graph_view)
    elif hasattr(model, "load_weights") and hasattr(model, "_is_graph_network"):  # Keras 3's load_weights reads no TensorFlow checkpoint
        loader, description = "load_weights", _describe_objects(ObjectGraphView(model))
    else:
        raise TypeError(
            f"cannot check a {type(model).__name__}: pass a Saver, a Graph, a Keras 2 model, or the tf.train.Checkpoint that restores it"
        )

    def run(*more: str) -> subprocess.CompletedProcess[bytes]:
        command = ["tfreconcile", "check", "--loader", loader, *flags, *more, "--", os.fspath(checkpoint), "-"]
        return subprocess.run(command, input=description.SerializeToString(), capture_output=True, check=False)

    answer = run("--json")
    report = json.loads(answer.stdout or "{}")
    if answer.returncode != 0:
        text = run()
        raise RestoreError((text.stdout + text.stderr).decode(), report)
    for warning in report["warnings"]:
        if warning["kind"] != "path":  # the prefix that is returned mends it
            warnings.warn(warning["summary"], stacklevel=2)
    return str(report["checkpoint"])


class CheckHook(tf.train.SessionRunHook):
    """Checks an Estimator's latest checkpoint just before it is restored. None yet is a fresh start.

    If the model's Scaffold has a Saver of its own, pass that too.
    """

    def __init__(self, model_dir: str | os.PathLike[str], *flags: str, saver: tf.train.Saver | None = None) -> None:
        self._model_dir, self._flags, self._saver = os.fspath(model_dir), flags, saver

    def begin(self) -> None:
        state = tf.train.get_checkpoint_state(self._model_dir)
        if state:
            savers = tf.get_collection(tf.GraphKeys.SAVERS)
            check(state.model_checkpoint_path, self._saver or (savers[0] if savers else tf.get_default_graph()), *self._flags)


def _describe_graph(graph: tf.Graph, saver_def: tf.train.SaverDef | None) -> tf.MetaGraphDef:
    collections = [tf.GraphKeys.GLOBAL_VARIABLES, tf.GraphKeys.TRAINABLE_VARIABLES, tf.GraphKeys.SAVEABLE_OBJECTS]
    with graph.as_default():
        return tf.train.export_meta_graph(saver_def=saver_def, collection_list=collections)


def _describe_saver(saver: tf.train.Saver) -> tf.MetaGraphDef:
    parts = [part for item in tf.nest.flatten(saver._var_list) for part in getattr(item, "_variable_list", [item])]
    graph = next((part.graph for part in parts if hasattr(part, "graph")), None)
    if graph is None and tf.executing_eagerly():
        raise TypeError("cannot check a Saver that has no graph: in eager mode, restore with a tf.train.Checkpoint")
    # An Estimator's Saver is not built yet. It has no saver_def, and so stands for the default one.
    return _describe_graph(graph or tf.get_default_graph(), saver.saver_def)


def _describe_objects(view: ObjectGraphView) -> tf.MetaGraphDef:
    """Builds what a SavedModel of the objects would hold: their edges, and a restore op with each key's dtype and shape."""
    saveables, tracked, _ = view.serialize_object_graph()
    dtypes = {
        spec.name: spec.dtype.base_dtype for saveable in saveables for spec in saveable.specs if "OBJECT_CONFIG_JSON" not in spec.name
    }
    description, shapes = tf.MetaGraphDef(), {}
    for node, obj in zip(tracked.nodes, list_objects(view)):
        described = description.object_graph_def.nodes.add(children=node.children, slot_variables=node.slot_variables)
        for attribute in node.attributes:
            if attribute.name == "VARIABLE_VALUE":
                described.variable.name, shapes[attribute.checkpoint_key] = attribute.full_name, obj.shape
    with tf.Graph().as_default() as graph:
        keys = ["_CHECKPOINTABLE_OBJECT_GRAPH", *dtypes]
        path = tf.placeholder(tf.string, [])
        values = tf.raw_ops.RestoreV2(
            prefix=path, tensor_names=keys, shape_and_slices=[""] * len(keys), dtypes=[tf.string, *dtypes.values()]
        )
        assignments = [
            tf.raw_ops.AssignVariableOp(resource=tf.raw_ops.VarHandleOp(dtype=dtypes[key], shape=shapes[key]), value=value)
            for key, value in zip(keys, values)
            if key in shapes
        ]
        description.MergeFrom(_describe_graph(graph, tf.train.SaverDef(restore_op_name=tf.group(values[0], *assignments).name)))
    return description
