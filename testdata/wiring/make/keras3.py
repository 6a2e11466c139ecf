"""Writes SavedModels of Keras 3 whose gate and value changed places, and one unchanged: python keras3.py OUT, under TensorFlow 2.19."""
import os
import sys

import keras
import numpy as np
import tensorflow as tf

X = np.random.RandomState(0).normal(size=(2, 3)).astype(np.float32)
ACTIVATIONS = {"gate": "sigmoid", "value": "tanh"}


def exported(path: str, order: str) -> None:
    x = keras.Input((3,))
    parts = [keras.layers.Dense(4, ACTIVATIONS[role])(x) for role in order.split()]
    keras.Model(x, keras.layers.Multiply()(parts)).export(path, verbose=False)


class Gated(tf.Module):
    def __init__(self, order: str) -> None:
        super().__init__()
        self.layers = [keras.layers.Dense(4, ACTIVATIONS[role]) for role in order.split()]
        self.serve(X)

    @tf.function(input_signature=[tf.TensorSpec((None, 3))])
    def serve(self, x: tf.Tensor) -> tf.Tensor:
        return self.layers[0](x) * self.layers[1](x)


def saved(path: str, order: str) -> None:
    tf.saved_model.save(Gated(order), path)


for kind, write in ("export", exported), ("module", saved):
    for side, order in ("saved", "value gate"), ("model", "gate value"):
        keras.backend.clear_session()
        path = os.path.join(sys.argv[1], f"keras3-{kind}", side)
        write(path, order)
        os.rmdir(path + "/assets")
        os.remove(path + "/fingerprint.pb")


def copies(path: str) -> list[str]:
    """The names of an export's second copies, in its order."""
    return [variable.name for variable in tf.saved_model.load(path)._all_variables]


first, again = (os.path.join(sys.argv[1], "keras3-export", side) for side in ("saved", "again"))
while not os.path.exists(again) or copies(again) == copies(first):
    keras.backend.clear_session()
    exported(again, "value gate")
os.rmdir(again + "/assets")
os.remove(again + "/fingerprint.pb")
