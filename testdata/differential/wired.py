"""Builds pairs of random networks: python wired.py OUT SEED COUNT saved|model.

Run "saved" under TensorFlow 1.14 and 2.19, then "model" under both. Each builds its share of the graphs, so half of
the pairs cross versions. Where the loader would fill every variable, the model is run to see whether that does harm.
"""
from __future__ import annotations

import json
import os
import random
import sys
import zlib

import numpy as np
import tensorflow as tf
from networks import Network, Style, v1

HARMLESS = ("dropout", "activation", "activations", "frozen", "stop_gradient", "operands")


def styles(seed: str) -> dict[str, tuple[str, Style]]:
    """Returns the version of TensorFlow and the style of each side."""
    dice = random.Random(seed)
    naming = dice.choice(("layers", "layers", "plain"))
    edits: list[list[str]] = [[], []]
    if dice.random() < 0.6:
        for edit in dice.sample(HARMLESS, dice.randint(1, 3)):
            edits[dice.random() < 0.8].append(edit)
    if dice.random() < 0.15 and "frozen" not in edits[0]:
        edits[0].append("training")
    edits[1] += [edit for edit in ("classes", "deeper") if dice.random() < 0.07]
    saved = Style(0, naming, edits[0], dice.random() < 0.5)
    model = Style(int(dice.random() < 0.7), "chosen" if dice.random() < 0.15 else naming, edits[1], dice.random() < 0.5)
    return {"saved": (dice.choice("12"), saved), "model": (dice.choice("12"), model)}


def noise(about: str, tensor: tf.Tensor) -> np.ndarray:
    dice = np.random.RandomState(zlib.crc32(about.encode()))
    shape = [size or 3 for size in tensor.shape.as_list()]
    return dice.randint(0, 7, shape) if tensor.dtype == tf.int32 else dice.normal(0, 0.6, shape)


def computes_the_same(network: Network, loaded: dict[str, str]) -> bool:
    """loaded: the saved role whose value the loader gives to each role."""
    results, logits = [], [y.op.inputs[0] for y in network.outputs]  # a saturated softmax would hide a difference
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with v1.Session(config=config) as session:
        for source in (lambda role: role, loaded.get):
            session.run([variable.initializer for variable in network.variables.values()],
                        {variable.initializer.inputs[1]: noise(source(role), variable) for role, variable in network.variables.items()})
            results.append(session.run(logits, {x: noise(role, x) for role, x in network.inputs.items()}))
    return all(np.allclose(true, restored, rtol=0, atol=1e-5 * max(np.abs(true).max(), 1)) for true, restored in zip(*results))


def interchangeable(network: Network, loaded: dict[str, str]) -> list[str]:
    """Returns the roles that the loader fills from an equal branch of the same sum, which changes no output."""
    def kind(role: str) -> str:
        layer, leaf = role.split(":")
        return network.alike.get(layer, layer) + leaf

    return [role for role, source in loaded.items() if role != source and kind(role) == kind(source)]


def write(folder: str, side: str, network: Network) -> None:
    v1.train.export_meta_graph(f"{folder}/{side}.meta")
    tensors = [{"key": variable.op.name, "dtype": "float32", "shape": variable.shape.as_list(), "role": role}
               for role, variable in network.variables.items()]
    if side == "saved":
        with open(folder + "/saved.json", "w") as file:
            json.dump({"schema": 1, "tensors": tensors}, file)
        return
    with open(folder + "/saved.json") as file:
        saved = {tensor["key"]: tensor for tensor in json.load(file)["tensors"]}
    keys = {tensor["role"]: key for key, tensor in saved.items()}
    loaded = {t["role"]: saved[t["key"]]["role"] for t in tensors if saved.get(t["key"], {}).get("shape") == t["shape"]}
    if len(loaded) < len(tensors):
        outcome = "fails"
    elif all(role == source for role, source in loaded.items()) or computes_the_same(network, loaded):
        outcome = "restores"
    else:
        outcome = "silently_wrong"
    with open(folder + "/truth.json", "w") as file:
        json.dump({"verdict": outcome, "style": repr(network.style), "sources": {t["key"]: keys.get(t["role"], "") for t in tensors},
                   "roles": {t["key"]: t["role"] for t in tensors}, "interchangeable": interchangeable(network, loaded)}, file)


def main(out: str, seed: str, count: str, side: str) -> None:
    v1.logging.set_verbosity(v1.logging.ERROR)
    for i in range(int(count)):
        version, style = styles(f"{seed} {i}")[side]
        if tf.__version__.startswith(version):
            os.makedirs(f"{out}/{i}", exist_ok=True)
            with tf.Graph().as_default():
                # The functional loops and branches of TensorFlow 2 take only resource variables.
                write(f"{out}/{i}", side, Network(f"{seed} {i}", style._replace(resources=style.resources or version == "2")))


main(*sys.argv[1:])
