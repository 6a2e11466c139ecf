"""Random graphs of modules, lists, dicts, variables, tables and optimizers."""

import copy

import named
import tensorflow as tf
import tracked
from marks import IS_TF1, filled, new_table

EDGES = ["a", "b", "c", "d", "e", "x.y", "p/q"]
CONTAINERS = ["module", "list", "dict"]


def random_node(rng, kinds=("variable",) * 8 + ("module",) * 3 + ("list", "dict", "table", "optimizer")):
    return {
        "kind": rng.choice(kinds),
        "edges": {},
        "name": f"{rng.choice(['', 'net/'])}v{rng.randrange(12)}",
        "shape": named.random_shape(rng),
        "dtype": rng.choice(["float32"] * 8 + named.DTYPES),
        "optimizer": rng.choice(sorted(tracked.OPTIMIZERS)),
        "built": rng.random() < 0.8,
        "any_shape": rng.random() < 0.1,
    }


def link(rng, nodes, child):
    """Adds an edge to child. Only an edge to a module may close a cycle."""
    may_hold = [n for i, n in enumerate(nodes) if n["kind"] in CONTAINERS and (i < child or nodes[child]["kind"] not in ("list", "dict"))]
    parent = rng.choice(may_hold)
    free = [name for name in EDGES if name not in parent["edges"]]
    parent["edges"][rng.choice(free or EDGES)] = child


def add(rng, nodes, node):
    nodes.append(dict(node, kind="variable"))
    link(rng, nodes, len(nodes) - 1)
    nodes[-1] = node


def random_model(rng):
    nodes = [random_node(rng, ["module"])]
    for _ in range(rng.randint(3, 10)):
        add(rng, nodes, random_node(rng))
    if rng.random() < 0.5:
        add(rng, nodes, random_node(rng, ["optimizer"]))
    for _ in range(rng.randrange(4)):
        link(rng, nodes, rng.randrange(1, len(nodes)))
    return {"nodes": nodes, "save_counter": rng.random() < 0.6}


def changed(rng, model):
    model, changes = copy.deepcopy(model), []
    nodes = model["nodes"]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        change = rng.choice(["rename", "drop", "tie", "tie", "untie", "swap", "alias", "add", "kind", "save_counter"] + ["field"] * 5)
        edges = rng.choice([n["edges"] for n in nodes if n["edges"]] or [{"a": 1}])
        name = rng.choice(sorted(edges))
        node = nodes[edges[name]]
        if change == "rename":
            edges[rng.choice(EDGES)] = edges.pop(name)
        elif change == "drop":
            del edges[name]
        elif change == "tie" and node["kind"] not in ("list", "dict"):
            edges[name] = rng.choice([i for i, n in enumerate(nodes) if n["kind"] == node["kind"] and (i or edges[name] == 0)])
        elif change == "untie" and node["kind"] not in ("list", "dict"):
            nodes.append(copy.deepcopy(node))
            edges[name] = len(nodes) - 1
        elif change == "swap":
            other = rng.choice(sorted(edges))
            edges[name], edges[other] = edges[other], edges[name]
        elif change == "alias":
            link(rng, nodes, rng.randrange(1, len(nodes)))
        elif change == "add":
            add(rng, nodes, random_node(rng))
        elif change == "kind" and node["kind"] != "optimizer":
            node.update(kind=rng.choice(["variable", "table", "module"]), edges={})
        elif change == "save_counter":
            model[change] = not model[change]
        elif change == "field":
            change = rng.choice(["shape", "dtype", "name", "optimizer", "optimizer", "built"])
            for target in [n for n in nodes if n["kind"] == "optimizer"] if change in ("optimizer", "built") else [node]:
                target[change] = random_node(rng)[change]
        changes.append(change)
    return model, changes


def create(node, shapes_known):
    kind = node["kind"]
    if kind == "variable":
        shape = tf.TensorShape(None) if node["any_shape"] and not shapes_known else None
        return tf.Variable(filled(node["shape"], node["dtype"], 0), name=node["name"], shape=shape, dtype=node["dtype"])
    if kind == "table":
        return new_table("int64" if "int" in node["dtype"] else "float32", node["name"])
    if kind == "optimizer":
        return tracked.OPTIMIZERS[node["optimizer"]]()
    holder = tf.Module()
    holder.wrapped = {"list": [], "dict": {}, "module": tf.Module()}[kind]
    return holder.wrapped


def build(model, shapes_known=True):
    """A checkpoint that stands for a model cannot show that a variable takes any shape."""
    nodes = model["nodes"]
    objects = [tf.train.Checkpoint()] + [create(node, shapes_known) for node in nodes[1:]]
    for node, obj in reversed(list(zip(nodes, objects))):
        for name, child in node["edges"].items():
            if node["kind"] == "list":
                obj.append(objects[child])
            elif node["kind"] == "dict":
                obj[name] = objects[child]
            else:
                setattr(obj, name, objects[child])
    trained = [v for v in objects if isinstance(v, tf.Variable) and v.dtype == tf.float32 and v.shape.is_fully_defined()]
    for node, obj in zip(nodes, objects):
        if node["kind"] == "optimizer" and node["built"]:
            tracked.build_optimizer(obj, [with_path(v) for v in trained])
    if model["save_counter"]:
        objects[0].save_counter.assign(0)
    return objects[0]


def with_path(variable):
    variable.path, variable.overwrite_with_gradient = variable.name.split(":")[0], False  # Keras 3 asks for both
    return variable


def restored(rng, folder, model, prefix, saved, changes):
    can_export = not IS_TF1 or all(node["kind"] != "table" for node in model["nodes"])
    form = "SavedModel" if rng.random() < (0.4 if model["save_counter"] else 0.1) and can_export else "checkpoint"
    return tracked.restore(build(model, form == "checkpoint"), folder, form, prefix, saved, changes)


def pair(rng, folder):
    model = random_model(rng)
    prefix, saved = tracked.save(build(model), folder)
    model, changes = changed(rng, model)
    return restored(rng, folder, model, prefix, saved, changes)


def objects_for(rng, variables):
    """A model with an object for each variable of a name-based one."""
    nodes = [random_node(rng, ["module"])]
    for spec in variables:
        kind = "table" if spec["kind"] == "table" else "variable"
        if spec["kind"] != "local":
            nodes[0]["edges"][f"w{len(nodes)}"] = len(nodes)
            nodes.append(dict(random_node(rng, [kind]), name=spec["name"], shape=spec["shape"], dtype=spec["dtype"]))
    return {"nodes": nodes, "save_counter": rng.random() < 0.1}


def into_saver(rng, folder):
    model = dict(named.random_model(rng), optimizer=False, var_list=rng.choice([None, "list"]))
    objects = objects_for(rng, model["variables"])
    if rng.random() < 0.3:
        add(rng, objects["nodes"], dict(random_node(rng, ["variable"]), name=model["variables"][0]["name"]))
    prefix, saved = tracked.save(build(objects), folder)
    model, changes = named.changed(rng, model)
    return named.restored_by_saver(rng, folder, model, prefix, saved, changes)


def from_saver(rng, folder):
    model = dict(named.random_model(rng), var_list=None)
    prefix, saved = named.Program(model).save(folder + "/saved")
    model, changes = named.changed(rng, model)
    return restored(rng, folder, objects_for(rng, model["variables"]), prefix, saved, changes)
