"""Runs the code that --emit prints, for reconcile/emit_test.go.

emit.py write FOLDER    writes each case's checkpoint and graph to FOLDER/CASE
emit.py run FOLDER      runs FOLDER/CASE/FORM.py, and writes what each variable then holds to FOLDER/held.json
"""

from __future__ import annotations

import json
import os
import runpy
import sys
from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf


class Variable(NamedTuple):
    name: str
    shape: list[int]
    parts: int = 0
    dtype: str = "float32"
    resource: bool = False


HOSTILE = ["q\"u'o\\te", "line\nbreak\r", '"""; import os; os._exit(3) #', "%s {0} \x1b[31m", "é\u2028\U0001f600"]

# The saved variables, and the model's.
CASES: dict[str, tuple[list[Variable], list[Variable]]] = {
    "renamed": (
        [
            Variable("tower_0/conv/weights", [3, 4]),
            Variable("tower_0/conv/biases", [4]),
            Variable("tower_0/head/weights", [4, 9]),
            Variable("step", []),
        ],
        [Variable("conv/kernel", [3, 4], resource=True), Variable("conv/bias", [4]), Variable("head/kernel", [4, 2]), Variable("step", [])],
    ),
    "swapped": ([Variable("left/w", [2, 2]), Variable("right/w", [2, 2])],) * 2,
    "partitioned": (
        [
            Variable("old/whole", [6, 2]),
            Variable("old/two", [6, 3], 2),
            Variable("old/three", [6, 4], 3),
            Variable("old/half", [6, 5], 2, "float16"),
        ],
        [
            Variable("new/whole", [6, 2], 3),
            Variable("new/two", [6, 3]),
            Variable("new/three", [6, 4], 2, resource=True),
            Variable("new/half", [6, 5], 3, "float16"),
        ],
    ),
    "hostile": ([Variable(key, [2, 3]) for key in HOSTILE], [Variable(f"v{i}", [2, 3]) for i in range(len(HOSTILE))]),
}


def create(spec: Variable, name: str) -> object:
    partitioner = tf.fixed_size_partitioner(spec.parts) if spec.parts else None
    return tf.get_variable(name, spec.shape, spec.dtype, tf.zeros_initializer(), partitioner=partitioner, use_resource=spec.resource)


def values_of(specs: list[Variable]) -> dict[str, np.ndarray]:
    """No two elements are equal, so a part in the wrong place shows."""
    return {s.name: (100 * i + np.arange(np.prod(s.shape))).reshape(s.shape).astype(s.dtype) for i, s in enumerate(specs, 1)}


def write(folder: str) -> None:
    for case, (saved, wanted) in CASES.items():
        os.makedirs(f"{folder}/{case}")
        with tf.Graph().as_default(), tf.Session() as session:
            variables = {spec.name: create(spec, f"v{i}") for i, spec in enumerate(saved)}
            for spec, value in zip(saved, values_of(saved).values()):
                pieces = zip(variables[spec.name], np.split(value, spec.parts)) if spec.parts else [(variables[spec.name], value)]
                session.run([part.assign(piece) for part, piece in pieces])
            tf.train.Saver(variables).save(session, f'{folder}/{case}/it\'s "saved"', write_meta_graph=False)
        with tf.Graph().as_default():
            for spec in wanted:
                create(spec, spec.name)
            tf.train.Saver().export_meta_graph(f"{folder}/{case}/model.meta")


def held_after(code: str, form: str, saved: list[Variable], wanted: list[Variable]) -> dict[str, str]:
    """Maps each variable to the saved key whose values it has, or to "" if it is as initialized."""
    with tf.Graph().as_default(), tf.Session() as session:
        tensors = {spec.name: tf.convert_to_tensor(create(spec, spec.name)) for spec in wanted}
        defined = runpy.run_path(code)
        if form == "assignment_map":
            tf.train.init_from_checkpoint(defined["checkpoint"], defined[form])
        session.run(tf.global_variables_initializer())
        if form == "var_list":
            tf.train.Saver(defined[form]).restore(session, defined["checkpoint"])
        return {
            name: next((key for key, other in values_of(saved).items() if np.array_equal(value, other)), "garbled" if value.any() else "")
            for name, value in session.run(tensors).items()
        }


def run(folder: str) -> None:
    forms = ["var_list", "assignment_map"]
    held = {case: {form: held_after(f"{folder}/{case}/{form}.py", form, *sides) for form in forms} for case, sides in CASES.items()}
    with open(folder + "/held.json", "w") as out:
        json.dump(held, out)


if __name__ == "__main__":
    {"write": write, "run": run}[sys.argv[1]](sys.argv[2])
