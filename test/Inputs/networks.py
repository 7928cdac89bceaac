"""Small seeded networks, compiled and then judged on samples that the compiler never saw."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import commands
import numpy as np
import onnx
import onnxruntime

COMPILE = ("npu-compile", "model.onnx", "--calib", "calib.npz", "-o", "model.npu")
TESTED = 16


def decibels(want, got):
    want = np.float64(want)
    with np.errstate(divide="ignore", invalid="ignore"):
        return 10 * np.log10(np.sum(want**2) / np.sum((want - got) ** 2))


def quantized_text(*flags):
    return commands.succeeds(*COMPILE[:-1], "-", "--emit=quantized", *flags).stdout


def float_session():
    return onnxruntime.InferenceSession("model.onnx")


@dataclass
class Result:
    db: float
    passes: float
    cycles: int
    report: dict
    warnings: str
    summary: str
    got: np.ndarray = field(repr=False)

    def column(self, key):
        return [layer[key] for layer in self.report["layers"]]


class Network:
    def __init__(self, *shape):
        self.random = np.random.default_rng(1)
        self.shape, self.nodes, self.weights = [1, *shape], [], {}
        self.tested = TESTED

    def op(self, kind, *inputs, **attributes):
        """An array becomes a weight. Layers are called `conv0`, `relu1` and so on."""
        name = f"{kind.lower()}{len(self.nodes)}"
        names = [each if isinstance(each, str) else f"{name}_{n}" for n, each in enumerate(inputs)]
        self.weights |= {
            key: each for key, each in zip(names, inputs, strict=True) if key is not each
        }
        self.nodes.append(onnx.helper.make_node(kind, names, [name], name, **attributes))
        return name

    def filters(self, *shape):
        return self.random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))

    def conv(self, x, filters, **attributes):
        return self.op("Conv", x, filters, pads=[filters.shape[2] // 2] * 4, **attributes)

    def dense(self, x, inputs, outputs):
        return self.op("MatMul", x, self.filters(outputs, inputs).T)

    def noise(self, count):
        """So many samples to calibrate on, and those to test on."""
        return self.random.normal(size=(count + self.tested, *self.shape))

    def images(self, count):
        """Neighbouring pixels are alike, as in photographs."""
        walk = self.random.normal(size=(count, *self.shape)).cumsum(-1).cumsum(-2)
        return walk / walk.std()

    def save(self, output, data, element=onnx.TensorProto.FLOAT):
        """The last samples are kept for testing."""
        model = commands.model(self.nodes, {"x": self.shape}, [output], self.weights)
        model.graph.output[0].type.tensor_type.elem_type = element
        onnx.save(model, "model.onnx")
        data = np.float32(data)
        np.savez("calib.npz", x=data[: -self.tested])
        np.savez("test.npz", x=data[-self.tested :])
        session = float_session()
        self.want = np.float64([session.run(None, {"x": x})[0] for x in data[-self.tested :]])

    def run(self, *flags):
        done = commands.succeeds(*COMPILE, "--accuracy", "accuracy.json", *flags)
        (got,) = commands.outputs("model.npu", "test.npz", "--stats", "stats.json").values()
        db = decibels(self.want, got)
        stats, report = (
            json.loads(Path(f"{name}.json").read_text()) for name in ("stats", "accuracy")
        )
        result = Result(
            db, stats["passes_per_mac"], stats["cycles"], report, done.stderr, done.stdout, got
        )
        print(flags, result.db, result.passes, report["db"])
        return result


def chain(samples=32):
    """Three convolutions: `conv0`, `conv2` and `conv4`."""
    net = Network(4, 12, 12)
    x = net.op("Relu", net.conv("x", net.filters(32, 4, 3, 3)))
    x = net.op("Relu", net.conv(x, net.filters(32, 32, 3, 3)))
    net.save(net.conv(x, net.filters(8, 32, 1, 1)), net.images(samples + TESTED))
    return net
