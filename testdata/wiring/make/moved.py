"""Writes one checkpoint, and a model whose new layer takes a dropped one's key: python moved.py OUT, under TensorFlow 1.14."""
from __future__ import annotations

import os
import sys
from collections.abc import Callable

import tensorflow as tf

v1 = tf.compat.v1
dense = v1.layers.dense


def stem() -> tf.Tensor:
    return dense(v1.placeholder(tf.float32, (None, 3)), 4)


def saved() -> None:
    """Its dense_3 is a second head."""
    y = dense(dense(stem(), 6), 4)
    dense(y, 4)
    dense(y, 2)


def skip() -> None:
    """Its dense_3 is a new skip connection."""
    x = stem()
    dense(dense(dense(x, 6), 4) + dense(x, 4), 2)


def write(build: Callable[[], None]) -> None:
    with tf.Graph().as_default(), v1.Session() as session:
        build()
        session.run(v1.global_variables_initializer())
        if build is saved:
            v1.train.Saver().save(session, "saved", write_state=False)
        else:
            v1.train.Saver().restore(session, "saved")
            v1.train.export_meta_graph(build.__name__ + ".meta")


os.makedirs(sys.argv[1] + "/moved", exist_ok=True)
os.chdir(sys.argv[1] + "/moved")
for build in saved, skip:
    write(build)
