"""Random name-based models: a graph and its Saver."""

import copy

import tensorflow as tf
from marks import FIRST_SAVED, filled, mark_of, new_table, observe, v1

DTYPES = ["float32"] * 5 + ["float16"] * 3 + ["float64", "int32", "int64", "string"]
TWO_CPUS = v1.ConfigProto(device_count={"CPU": 2}, inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
TWO_CPUS.graph_options.rewrite_options.disable_meta_optimizer = True


def random_shape(rng):
    return [rng.choice([1, 2, 4, 6]) for _ in range(rng.choice([0, 1, 1, 2, 2, 3]))]


def other_shape(rng, shape):
    return rng.choice([random_shape(rng), shape[::-1], shape + [1], [size + 1 for size in shape]])


def random_variable(rng):
    return {
        "name": f"{rng.choice(['', 'net/', 'net/block/'])}v{rng.randrange(10**6)}",
        "kind": rng.choice(["variable"] * 9 + ["any_shape", "table", "local"]),
        "shape": random_shape(rng),
        "dtype": rng.choice(DTYPES),
        "resource": rng.random() < 0.5,
        "parts": rng.choice([0, 0, 0, 1, 2, 3]),
        "axis": rng.randrange(3),
        "device": rng.randrange(2),
    }


def random_model(rng):
    first = dict(random_variable(rng), kind="variable")
    return {
        "variables": [first] + [random_variable(rng) for _ in range(rng.randrange(5))],
        "var_list": rng.choice([None, None, "list", "dict"]),
        "reshape": rng.random() < 0.2,
        "sharded": rng.random() < 0.3,
        "v1_file": rng.random() < 0.2,
        "optimizer": rng.random() < 0.12,
    }


def changed(rng, model):
    model, changes = copy.deepcopy(model), []
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        variable = rng.choice(model["variables"])
        change = rng.choice(["shape"] * 7 + ["parts"] * 3 + ["name", "dtype", "axis", "resource", "kind", "add", "drop", "option"])
        if change == "shape":
            variable["shape"] = other_shape(rng, variable["shape"])
        elif change == "add":
            model["variables"].append(random_variable(rng))
        elif change == "drop":
            model["variables"] = [v for v in model["variables"] if v is not variable or v is model["variables"][0]]
        elif change == "option":
            change = rng.choice(["var_list", "reshape", "sharded", "optimizer"])
            model[change] = random_model(rng)[change]
        elif change != "kind" or variable is not model["variables"][0]:
            variable[change] = random_variable(rng)[change]
        changes.append(change)
    return model, changes


def create(spec):
    name, shape, dtype, kind = spec["name"], spec["shape"], tf.as_dtype(spec["dtype"]), spec["kind"]
    zeros = filled(shape, spec["dtype"], 0)
    if kind == "table":
        return new_table("int64" if dtype.is_integer else "float32", name)
    if kind == "any_shape":
        value = v1.placeholder_with_default(zeros, None)
        return v1.Variable(value, trainable=False, name=name, validate_shape=False, use_resource=spec["resource"])
    if kind == "local":
        return v1.Variable(zeros, trainable=False, collections=[v1.GraphKeys.LOCAL_VARIABLES], name=name, use_resource=spec["resource"])
    partitioner = None
    if spec["parts"] and shape:
        axis = spec["axis"] % len(shape)
        partitioner = v1.fixed_size_partitioner(min(spec["parts"], shape[axis]), axis)
    return v1.get_variable(
        name, shape, dtype, v1.zeros_initializer(), trainable=dtype == tf.float32, partitioner=partitioner, use_resource=spec["resource"]
    )


class Program:
    """A built graph. keys maps each key to the tensors that show what it holds."""

    def __init__(self, model):
        self.model, self.graph = model, tf.Graph()
        with self.graph.as_default():
            self.objects = self.create_objects()
            var_list = None
            if model["var_list"] == "dict":
                var_list = self.objects = {"saved/" + name: value for name, value in self.objects.items()}
            elif model["var_list"] == "list":
                self.objects = dict(list(self.objects.items())[:3])
                var_list = [x for value in self.objects.values() for x in (value if isinstance(value, list) else [value])]
            version = 1 if model["v1_file"] else 2
            self.saver = v1.train.Saver(var_list, reshape=model["reshape"], sharded=model["sharded"], write_version=version)

    def create_objects(self):
        objects, tables = {}, {}
        for spec in self.model["variables"]:
            with tf.device(f"/cpu:{spec['device']}"):
                created = create(spec)
            if spec["kind"] == "table":
                tables[spec["name"]] = v1.get_collection(v1.GraphKeys.SAVEABLE_OBJECTS)[-1]
                tables[spec["name"]].table = created
        if self.model["optimizer"] and v1.trainable_variables():
            v1.train.AdamOptimizer().apply_gradients([(tf.zeros_like(v), v) for v in v1.trainable_variables()])
        for variable in v1.global_variables():
            if variable._save_slice_info:
                objects.setdefault(variable._save_slice_info.full_name, []).append(variable)
            else:
                objects[variable.op.name] = variable
        return {**objects, **tables}

    def stored(self):
        """Yields each key with its variables, or with its table and the half of it."""
        for name, value in self.objects.items():
            if hasattr(value, "table"):
                yield from ((spec.name, value.table, half) for half, spec in enumerate(value.specs))
            else:
                yield name, value if isinstance(value, list) else [value], None

    def save(self, prefix):
        """Returns the path to restore from, and each key's mark."""
        marks, fills = {}, []
        shapes = {spec["name"]: spec["shape"] for spec in self.model["variables"]}
        with self.graph.as_default(), v1.Session(config=TWO_CPUS) as session:
            for mark, (key, target, half) in enumerate(self.stored(), FIRST_SAVED):
                marks[key] = mark - (half or 0)
                if half == 0:
                    fills.append(target.insert(filled([1], "int64", mark), filled([1], target.value_dtype.name, mark)))
                for variable in target if half is None else []:
                    shape = variable.shape.as_list() if variable.shape.is_fully_defined() else shapes[variable.op.name]
                    fills.append(v1.assign(variable, filled(shape, variable.dtype.base_dtype.name, mark), validate_shape=False))
            session.run(fills)
            return self.saver.save(session, prefix, write_meta_graph=False, write_state=False), marks

    def restore(self, prefix, saved):
        misshapen = set()

        def read(only=None):
            marks = {}
            for key, target, half in [stored for stored in self.stored() if not only or stored[0] in only]:
                values = session.run(target if half is None else [target.export()[half]])
                fits = half is not None or all(v.shape.is_compatible_with(getattr(x, "shape", [])) for v, x in zip(target, values))
                marks[key] = mark_of([mark_of(x) for x in values]) if fits else None
                if not fits:
                    misshapen.add(key)
            return marks

        def status_alone(name, value):
            """An error names one key at most, so each is tried with a Saver of its own."""
            saver = v1.train.Saver({name: value}, reshape=self.model["reshape"])
            outcome = observe(lambda: saver.restore(session, prefix), lambda: read([name]), saved)
            return {"restores": "ok", "silently_wrong": "shape" if name in misshapen else "missing"}.get(outcome["verdict"]) or outcome[
                "fault"
            ]

        with self.graph.as_default(), v1.Session(config=TWO_CPUS) as session:
            session.run(v1.global_variables_initializer())
            outcome = observe(lambda: self.saver.restore(session, prefix), read, saved)
            if outcome["verdict"] == "fails":
                outcome["statuses"] = {
                    name: status_alone(name, value) for name, value in self.objects.items() if not hasattr(value, "table")
                }
            return outcome

    def write(self, rng, folder):
        """Writes the model in one of its forms, and returns the form and the path."""
        model = self.model
        # A checkpoint stands for reference variables of fixed shapes.
        is_plain = not model["reshape"] and all(not v["resource"] and v["kind"] != "any_shape" for v in model["variables"])
        if is_plain and rng.random() < 0.7:
            return "checkpoint", self.save(folder + "/model")[0]
        if rng.random() < 0.3:
            return "GraphDef", tf.io.write_graph(self.graph, folder, "graph.pb", as_text=False)
        if rng.random() < 0.3 and not model["v1_file"]:
            with self.graph.as_default(), v1.Session(config=TWO_CPUS) as session:
                session.run(v1.global_variables_initializer())
                builder = v1.saved_model.Builder(folder + "/model")
                builder.add_meta_graph_and_variables(session, ["serve"], saver=self.saver, strip_default_attrs=True)
                builder.save()
            return "SavedModel", folder + "/model"
        with self.graph.as_default():
            self.saver.export_meta_graph(folder + "/model.meta")
        return "MetaGraphDef", folder + "/model.meta"


def pair(rng, folder):
    model = random_model(rng)
    prefix, saved = Program(model).save(folder + "/saved")
    model, changes = changed(rng, model)
    return restored_by_saver(rng, folder, model, prefix, saved, changes)


def restored_by_saver(rng, folder, model, prefix, saved, changes):
    program = Program(model)
    form, path = program.write(rng, folder)
    # With reshape=True, a variable of no fixed shape is held to the one that it has at run time.
    unsettled = model["reshape"] and any(v["kind"] == "any_shape" for v in model["variables"])
    about = {"checkpoint": prefix, "model": path, "form": form, "loader": "saver", "changes": changes, "unsettled": unsettled}
    return {**about, **program.restore(prefix, saved)}
