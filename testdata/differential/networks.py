"""Random networks that can be built in any order, under any names, and with edits that do no harm.

Every variable has a role. A network's structure depends on its seed and on the roles alone.
"""
from __future__ import annotations

import functools
import operator
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

v1 = tf.compat.v1
WIDTH = 4


class Style(NamedTuple):
    order: int  # Seeds the order in which independent branches are built.
    naming: str  # "layers" for dense_3/kernel, "plain" for Variable_7, or "chosen".
    edits: Sequence[str]
    resources: bool


class Network:
    def __init__(self, seed: str, style: Style) -> None:
        self.seed, self.style = seed, style
        self.variables: dict[str, tf.Variable] = {}
        self.inputs: dict[str, tf.Tensor] = {}
        self.alike: dict[str, str] = {}  # equal for the layers of equal branches that are summed
        self.outputs = self.build()

    def dice(self, *about: object) -> random.Random:
        return random.Random(f"{self.seed} {about}")

    def edited(self, edit: str, role: str, share: float = 0.5) -> bool:
        return edit in self.style.edits and self.dice(edit, role).random() < share

    def branches(self, role: str, *makers: Callable[[], tf.Tensor]) -> list[tf.Tensor]:
        order = list(range(len(makers)))
        if self.style.order and self.dice("reordered", role, self.style.order).random() < 0.7:
            self.dice(role, self.style.order).shuffle(order)
        made = {i: makers[i]() for i in order}
        return [made[i] for i in range(len(makers))]

    def weights(self, role: str, kind: str, **shapes: Sequence[int]) -> list[tf.Variable]:
        chosen = "my_" + "".join(self.dice("name", role).choice("bdgkmprt") + letter for letter in "aeiou") + role.replace("/", "")
        scope = v1.get_default_graph().unique_name(chosen if self.style.naming == "chosen" else kind)
        for leaf, shape in shapes.items():
            name = None if self.style.naming == "plain" else f"{scope}/{leaf}"
            self.variables[f"{role}:{leaf}"] = v1.Variable(
                tf.zeros(shape), not self.edited("frozen", role), name=name, use_resource=self.style.resources)
        return [self.variables[f"{role}:{leaf}"] for leaf in shapes]

    def feed(self, role: str, shape: Sequence[int], named: bool, dtype: tf.DType = tf.float32) -> tf.Tensor:
        self.inputs[role] = v1.placeholder(dtype, (None, *shape), role if named else None)
        return self.inputs[role]

    def fold(self, combine: Callable, role: str, *operands: tf.Tensor) -> tf.Tensor:
        return functools.reduce(combine, operands[::-1] if self.edited("operands", role) else operands)

    def add(self, role: str, *terms: tf.Tensor) -> tf.Tensor:
        return self.fold(operator.add, role, *terms)

    def multiply(self, role: str, *factors: tf.Tensor) -> tf.Tensor:
        return self.fold(operator.mul, role, *factors)

    def activate(self, x: tf.Tensor, role: str) -> tf.Tensor:
        if "activations" in self.style.edits:
            x = x * tf.sigmoid(x)
        else:
            x = tf.nn.elu(x) if self.edited("activation", role, 0.3) else tf.nn.leaky_relu(x)
        if self.edited("dropout", role):
            x = tf.nn.dropout(x, rate=v1.placeholder_with_default(0.0, ()))
        return tf.stop_gradient(x) if self.edited("stop_gradient", role, 0.1) else x

    # Layers

    def linear(self, x: tf.Tensor, role: str, units: int = WIDTH, size: int = 1, rate: int = 1) -> tf.Tensor:
        if len(x.shape) == 4:
            kernel, bias = self.weights(role, "conv2d", kernel=(size, size, int(x.shape[-1]), units), bias=(units,))
            y = tf.nn.atrous_conv2d(x, kernel, rate, "SAME")
        else:
            kernel, bias = self.weights(role, "dense", kernel=(int(x.shape[-1]), units), bias=(units,))
            y = tf.matmul(x, kernel)
        return self.add(role, y, bias)

    def layer(self, x: tf.Tensor, role: str, size: int = 1, rate: int = 1) -> tf.Tensor:
        return self.activate(self.linear(x, role, size=size, rate=rate), role)

    def norm(self, x: tf.Tensor, role: str) -> tf.Tensor:
        gamma, beta = self.weights(role, "layer_norm", gamma=(WIDTH,), beta=(WIDTH,))
        mean, variance = v1.nn.moments(x, [-1], keep_dims=True)
        return tf.nn.batch_normalization(x, mean, variance, beta, gamma, 1e-3)

    # Blocks keep the shape of their input.

    def stack(self, x: tf.Tensor, role: str, count: int | None = None) -> tf.Tensor:
        simple: list[Callable] = [self.layer, self.layer, self.normalized]
        nested: list[Callable] = [self.residual, self.gated, self.highway, self.concatenated, self.symmetric, self.experts]
        nested += {2: [self.sampled], 3: [self.attention, self.attention], 4: [self.pyramid, self.excited]}[len(x.shape)]
        for i in range(count or self.dice(role).randint(1, 2)):
            nests = role.count("/") < 2 or role.count("/") < 3 and self.dice("nests", role, i).random() < 0.15
            x = self.dice(role, i).choice(nested + simple[:1] if nests else simple)(x, f"{role}/{i}")
        return x

    def normalized(self, x: tf.Tensor, role: str) -> tf.Tensor:
        return self.activate(self.norm(self.linear(x, role), role + "norm"), role)

    def residual(self, x: tf.Tensor, role: str) -> tf.Tensor:
        projects = self.dice(role).random() < 0.7
        return self.add(role, *self.branches(role, lambda: self.linear(self.stack(x, role + "/body"), role + "/out"),
                                             lambda: self.linear(x, role + "/shortcut") if projects else x))

    def gated(self, x: tf.Tensor, role: str) -> tf.Tensor:
        value, gate = self.branches(role, lambda: self.linear(x, role + "/value"), lambda: self.linear(x, role + "/gate"))
        return self.multiply(role, tf.tanh(value), tf.sigmoid(gate))

    def highway(self, x: tf.Tensor, role: str) -> tf.Tensor:
        value, gate = self.branches(role, lambda: self.layer(x, role + "/value"), lambda: tf.sigmoid(self.linear(x, role + "/gate")))
        return self.add(role, self.multiply(role, gate, value), (1 - gate) * x)

    def concatenated(self, x: tf.Tensor, role: str) -> tf.Tensor:
        parts = self.branches(role, *[functools.partial(self.stack, x, f"{role}/part{i}") for i in range(self.dice(role).randint(2, 3))])
        return self.layer(tf.concat(parts, -1), role + "/mix")

    def symmetric(self, x: tf.Tensor, role: str) -> tf.Tensor:
        def path(name: str) -> tf.Tensor:
            differs = "activations" not in self.style.edits and self.edited("activation", f"{role}/{name}in", 0.3)
            self.alike.update({f"{role}/{name}{end}": f"{role} {end} {differs}" for end in ("in", "out")})
            return self.linear(self.layer(x, f"{role}/{name}in"), f"{role}/{name}out")

        return self.add(role, x, *self.branches(role, *[functools.partial(path, name) for name in "abc"]))

    def experts(self, x: tf.Tensor, role: str) -> tf.Tensor:
        def expert(name: str) -> Callable[[], tf.Tensor]:
            kernel, = self.weights(f"{role}/{name}", "expert", kernel=(WIDTH, WIDTH))
            return lambda: tf.tanh(tf.tensordot(x, kernel, 1))

        day, night = self.branches(role, lambda: expert("day"), lambda: expert("night"))
        y = tf.cond(tf.reduce_mean(x) > 0, day, night)
        y.set_shape(x.shape)
        return y

    def sampled(self, x: tf.Tensor, role: str) -> tf.Tensor:
        mean, spread = self.branches(role, lambda: self.linear(x, role + "/mean"), lambda: self.linear(x, role + "/spread"))
        return self.add(role, mean, tf.exp(0.1 * spread) * tf.random.stateless_normal(tf.shape(mean), (1, 2)))

    def attention(self, x: tf.Tensor, role: str) -> tf.Tensor:
        def heads(name: str) -> tf.Tensor:
            return tf.transpose(tf.reshape(self.linear(x, f"{role}/{name}"), (-1, int(x.shape[1]), 2, WIDTH // 2)), (0, 2, 1, 3))

        query, key, value = self.branches(role, *[functools.partial(heads, name) for name in ("query", "key", "value")])
        mixed = tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / 2), value)
        mixed = tf.reshape(tf.transpose(mixed, (0, 2, 1, 3)), (-1, int(x.shape[1]), WIDTH))
        return self.norm(self.add(role, x, self.linear(mixed, role + "/out")), role + "/norm")

    def pyramid(self, x: tf.Tensor, role: str) -> tf.Tensor:
        return self.add(role, *self.branches(role, *[functools.partial(self.layer, x, f"{role}/rate{rate}", 3, rate) for rate in (1, 2, 3)]))

    def excited(self, x: tf.Tensor, role: str) -> tf.Tensor:
        y, gate = self.branches(role, lambda: self.layer(x, role + "/body"),
                                lambda: self.linear(self.layer(tf.reduce_mean(x, (1, 2), True), role + "/squeeze"), role + "/excite"))
        return self.multiply(role, y, tf.sigmoid(gate))

    def recurrent(self, x: tf.Tensor, role: str) -> tf.Tensor:
        names = ("input", "forget", "output", "candidate")
        gates = self.branches(role, *[functools.partial(self.weights, f"{role}/{name}", "gate", kernel=(WIDTH, WIDTH),
                                                        recurrent_kernel=(WIDTH, WIDTH), bias=(WIDTH,)) for name in names])

        def step(t: tf.Tensor, c: tf.Tensor, h: tf.Tensor) -> tuple:
            i, f, o, g = [self.add(role, tf.matmul(x[:, t], w), tf.matmul(h, u)) + b for w, u, b in gates]
            c = self.add(role, tf.sigmoid(f) * c, self.multiply(role, tf.sigmoid(i), tf.tanh(g)))
            return t + 1, c, tf.sigmoid(o) * tf.tanh(c)

        start = tf.zeros_like(x[:, 0])
        return tf.while_loop(lambda t, *_: t < int(x.shape[1]), step, (0, start, start))[2]

    # The whole

    def tower(self, role: str, kind: str, length: int, named: bool, blocks: int) -> tf.Tensor:
        if kind == "tokens":
            table, = self.weights(role + "/table", "embedding", embeddings=(7, WIDTH))
            x = tf.gather(table, self.feed(role, (length,), named, tf.int32))
        else:
            x = self.layer(self.feed(role, (length, length, 3) if kind == "image" else (3,), named), role + "/stem")
        x = self.stack(x, role + "/blocks", blocks)
        if kind == "tokens" and self.dice("recurrent").random() < 0.4:
            return self.recurrent(x, role + "/cell")
        return tf.reduce_mean(x, list(range(1, len(x.shape) - 1)))

    def build(self) -> list[tf.Tensor]:
        dice = self.dice("whole")
        kind, twins, two_heads = dice.choice(("vector", "tokens", "image")), dice.random() < 0.25, dice.random() < 0.3
        if twins:
            named = kind == "vector" or dice.random() < 0.5
            x = self.multiply("towers", *self.branches("towers", lambda: self.tower("left", kind, 3, named, 1),
                                                       lambda: self.tower("right", kind, 3 if named else 4, named, 1)))
        else:
            x = self.tower("net", kind, 3, dice.random() < 0.5, dice.randint(1, 3))
        for i in range(dice.randint(0, 2) + ("deeper" in self.style.edits)):
            x = self.layer(x, f"top{i}")
        classes = 5 if "classes" in self.style.edits else 2
        heads = [lambda: tf.nn.softmax(self.linear(x, "classes", classes))] + [lambda: tf.sigmoid(self.linear(x, "tags", 2))] * two_heads
        outputs = self.branches("heads", *heads)
        if "training" in self.style.edits:
            loss = tf.add_n([tf.reduce_mean(tf.square(y - v1.placeholder(tf.float32, y.shape))) for y in outputs])
            v1.train.GradientDescentOptimizer(0.1).minimize(loss + 1e-4 * tf.add_n([tf.nn.l2_loss(w) for w in self.variables.values()]))
        return outputs
