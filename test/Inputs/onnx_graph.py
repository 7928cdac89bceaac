"""Builds small ONNX models, and checks the importer's float results for them."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


class Graph:
    """`g.Relu(x)` adds a node and gives its output's name. Arrays become initializers."""

    def __init__(self, seed=0, opset=21, samples=2, prefix=""):
        self.rng = np.random.default_rng(seed)
        self.opset, self.samples, self.prefix = opset, samples, prefix
        self.nodes, self.initializers, self.functions = [], [], []
        self.data = {}
        # The right answers, where they are not ONNX Runtime's.
        self.expected = None
        self.tolerance = 1e-4
        # Whether the tolerance is of each element, and not of the largest.
        self.relative = False

    def input_of(self, samples):
        name = f"{self.prefix}x{len(self.data)}"
        self.data[name] = np.asarray(samples)
        return name

    def input(self, *shape):
        return self.input_of(self.weights(self.samples, *shape))

    def integers(self, low, high, *shape, dtype=np.int64):
        return self.input_of(self.rng.integers(low, high, (self.samples, *shape)).astype(dtype))

    def fixed(self, value):
        """An input that is the same in every sample."""
        return self.input_of(np.stack([value] * self.samples))

    def weights(self, *shape):
        return np.asarray(self.rng.standard_normal(shape), np.float32)

    def name_of(self, value):
        if isinstance(value, str):
            return value
        name = f"{self.prefix}w{len(self.initializers)}"
        value = np.float32(value) if type(value) is float else value
        self.initializers.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def op(self, kind, *inputs, outputs=1, **attributes):
        names = [f"{self.prefix}t{len(self.nodes)}_{n}" for n in range(outputs)]
        inputs = [self.name_of(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names[0] if outputs == 1 else names

    def __getattr__(self, kind):
        if not kind[0].isupper():
            raise AttributeError(kind)
        return lambda *inputs, **attributes: self.op(kind, *inputs, **attributes)

    def conv(self, x, *filters, **attributes):
        return self.Conv(x, self.weights(*filters), self.weights(filters[0]), **attributes)

    def image(self, *shape):
        """A tensor that is computed, and stored channels-last."""
        return self.conv(self.input(*shape), shape[1], shape[1], *[1] * (len(shape) - 2))

    def graph(self, outputs):
        outputs = [outputs] if isinstance(outputs, str) else outputs
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(data.dtype), data.shape[1:]
            )
            for name, data in self.data.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self.nodes, "test", inputs, results, self.initializers)

    def model(self, outputs):
        domains = sorted({node.domain for node in self.nodes} - {""})
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [helper.make_opsetid(domain, 1) for domain in domains]
        return helper.make_model(
            self.graph(outputs), opset_imports=opsets, ir_version=10, functions=self.functions
        )

    def save(self, folder, outputs, **options):
        """Writes model.onnx and test.npz. `outputs` may be a finished model."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        model = outputs if isinstance(outputs, onnx.ModelProto) else self.model(outputs)
        onnx.save(model, folder / "model.onnx", **options)
        np.savez(folder / "test.npz", **self.data)
        return folder


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model, options)


def reference(g, folder):
    """The right outputs by name, shaped (samples, ...)."""
    if g.expected is not None:
        names = [output.name for output in onnx.load(folder / "model.onnx").graph.output]
        return dict(zip(names, g.expected, strict=True))
    session = session_of(str(folder / "model.onnx"))
    runs = [
        session.run(None, {name: np.asarray(data[sample]) for name, data in g.data.items()})
        for sample in range(g.samples)
    ]
    return {
        output.name: np.stack([run[n] for run in runs])
        for n, output in enumerate(session.get_outputs())
    }


def assert_close(got, want, tolerance, what, relative=False):
    """Floats may differ by `tolerance` of the largest one, and integers by its whole part."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (what, got.dtype, got.shape)
    if relative:
        np.testing.assert_allclose(got, want, tolerance, 0, err_msg=what)
        return
    if want.dtype.kind == "f":
        tolerance *= float(np.abs(want[np.isfinite(want)]).max(initial=0))
    np.testing.assert_allclose(
        got.astype(np.float64), want.astype(np.float64), 0, tolerance, err_msg=what
    )


def check(runner, cases, *flags):
    """Compares each (graph, folder), as imported and as simplified, with its reference."""
    subprocess.run([runner, *flags, *(folder for _, folder in cases)], check=True)
    for g, folder in cases:
        for name, want in reference(g, folder).items():
            for stage in ("imported", "simplified"):
                got = np.load(folder / f"{stage}.npz")[name]
                assert_close(
                    got, want, g.tolerance, f"{folder}, {stage}, output {name}", g.relative
                )


def build(recipes, scratch, **settings):
    """A recipe fills a graph and gives its outputs."""
    cases = []
    for seed, (name, recipe) in enumerate(recipes.items()):
        g = Graph(seed, **settings)
        cases.append((g, g.save(Path(scratch, name), recipe(g))))
    return cases


class Recipes(dict):
    """A decorator that collects functions by name."""

    def __call__(self, recipe):
        self[recipe.__name__] = recipe
        return recipe
