"""Writes testdata/transformer: a checkpoint of 21222 tokens, and a graph built for 20428.

    testdata/tf-python 1.14 testdata/make/transformer.py

The variables are named as tensor2tensor names them. Only the checkpoint's index is kept.
"""
import glob
import os
import shutil

import tensorflow as tf

ROOT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "transformer")
HIDDEN, SHARDS = 512, 16


def variable(name: str, *shape: int) -> None:
    tf.get_variable(name, shape, initializer=tf.zeros_initializer())


def build(tokens: int) -> tf.train.Saver:
    tf.reset_default_graph()
    tf.train.create_global_step()
    with tf.variable_scope("transformer"):
        for shard in range(SHARDS):
            rows = tokens // SHARDS + (shard < tokens % SHARDS)
            variable(f"symbol_modality_{tokens}_{HIDDEN}/shared/weights_{shard}", rows, HIDDEN)
        for layer in (f"body/{side}/layer_{i}" for side in ("encoder", "decoder") for i in range(2)):
            for projection in ("q", "k", "v", "output_transform"):
                variable(f"{layer}/self_attention/multihead_attention/{projection}/kernel", HIDDEN, HIDDEN)
            for name, inputs, outputs in (("conv1", HIDDEN, 4 * HIDDEN), ("conv2", 4 * HIDDEN, HIDDEN)):
                variable(f"{layer}/ffn/{name}/kernel", inputs, outputs)
                variable(f"{layer}/ffn/{name}/bias", outputs)
    return tf.train.Saver(save_relative_paths=True)


def main() -> None:
    shutil.rmtree(ROOT, ignore_errors=True)
    os.makedirs(os.path.join(ROOT, "train"))
    saver = build(21222)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        prefix = saver.save(session, os.path.join(ROOT, "train", "model.ckpt"), global_step=50000, write_meta_graph=False)
    build(20428).export_meta_graph(os.path.join(ROOT, "model.meta"))
    for shard in glob.glob(prefix + ".data-*"):
        os.remove(shard)


if __name__ == "__main__":
    main()
