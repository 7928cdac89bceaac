# Seeded random graphs give ONNX Runtime's results, as imported and as simplified. Then each is
# quantized for a random target, on which every engine must give the interpreter's bits.
# For a longer search, raise the count, which is the last argument.
# RUN: rm -rf %t && %python %s %build/test %t 200
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto
from onnx_graph import Graph, Recipes, check, floats, ints, session_of

layer = Recipes()


class RandomGraph(Graph):
    """Knows each tensor's value, since ONNX Runtime computes each layer as it is added."""

    def __init__(self, seed):
        super().__init__(seed, opset=22, samples=1)
        self.tolerance, self.values = 2e-3, {}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def some(self, low, high, count):
        return self.rng.integers(low, high + 1, count).tolist()

    def axis(self, shape):
        return int(self.rng.integers(-len(shape), len(shape)))

    def operand(self, shape):
        """An earlier tensor of this shape, or a new input or constant that broadcasts to it."""
        earlier = [name for name, value in self.values.items() if value.shape == shape]
        small = [self.pick(size, 1) for size in shape][self.pick(0, 0, 1) :]
        return self.pick(
            lambda: self.pick(*earlier), lambda: self.input(*small), lambda: self.weights(*small)
        )()

    def grow(self):
        names = list(self.values)
        x = self.pick(names[-1], names[-1], self.pick(*names))
        nodes, initializers, data = len(self.nodes), len(self.initializers), dict(self.data)
        y = self.pick(*layer.values())(self, x, self.values[x].shape)
        value = y and self.evaluate(self.nodes[nodes:], y)
        if value is None:
            del self.nodes[nodes:], self.initializers[initializers:]
            self.data = data
        else:
            self.values[y] = value

    def evaluate(self, nodes, output):
        """None for a layer that is huge, or so near a jump or pole that last bits matter."""
        known = self.values | {name: data[0] for name, data in self.data.items()}
        part = Graph(samples=1)
        part.nodes, part.initializers = nodes, self.initializers
        part.data = {n: known[n][None] for node in nodes for n in node.input if n in known}
        session = session_of(part.model(output).SerializeToString())
        exact = {name: np.asarray(data[0]) for name, data in part.data.items()}
        (value,) = session.run(None, exact)
        largest = np.abs(value).max(initial=0)
        if not (value.ndim and value.size < 5000 and 1e-3 < largest < 1e4):
            return None
        noise = {n: 1e-5 * np.abs(x).max() * self.weights(*x.shape) for n, x in exact.items()}
        for sign in (1, -1):
            (near,) = session.run(
                None, {n: np.asarray(x + sign * noise[n]) for n, x in exact.items()}
            )
            if not np.abs(near - value).max() < 2e-4 * largest:
                return None
        return value


@layer
def activation(g, x, shape):
    kinds = "Relu Relu Sigmoid Tanh HardSwish LeakyRelu Gelu Elu Abs Neg Floor Softplus Exp"
    return g.op(g.pick(*kinds.split()), x)


@layer
def bounds_or_gate(g, x, shape):
    return g.pick(lambda: g.Clip(x, *g.weights(2)), lambda: g.Mul(g.Sigmoid(x), x))()


@layer
def arithmetic(g, x, shape):
    operands = [x, g.operand(shape)][:: g.pick(1, -1)]
    return g.op(g.pick("Add", "Add", "Sub", "Mul", "Mul", "Div", "Max", "Min"), *operands)


@layer
def chain_of_constants(g, x, shape):
    """What simplifying merges: numbers, values for each channel, and bounds."""
    for _ in range(g.pick(2, 3, 4)):
        small = [g.pick(size, 1, 1) for size in shape]
        constant = g.pick(0.5, 1.0, -3.0, 0.0, g.weights(*small), g.weights(*small))
        operands = [x, constant][:: g.pick(1, 1, -1)]
        x = g.op(g.pick("Add", "Sub", "Mul", "Mul", "Div", "Max", "Min"), *operands)
    return x


layer["more_arithmetic"], layer["another_chain"] = arithmetic, chain_of_constants


@layer
def selection(g, x, shape):
    return g.Where(g.Less(x, g.operand(shape)), g.operand(shape), x)


@layer
def rounding(g, x, shape):
    steps = (0.3, g.pick(np.int8(0), np.int8(-120), np.uint8(7)))
    return g.DequantizeLinear(g.QuantizeLinear(x, *steps), *steps)


def window(g, shape):
    kernel = [g.some(1, min(size, 4), 1)[0] for size in shape[2:]]
    pads = [g.some(0, size - 1, 1)[0] for size in kernel * 2]
    return kernel, {"strides": g.some(1, 3, len(kernel)), "pads": pads}


@layer
def convolution(g, x, shape):
    if not 3 <= len(shape) <= 5:
        return None
    kernel, attributes = window(g, shape)
    groups = g.pick(1, *(n for n in range(1, shape[1] + 1) if shape[1] % n == 0))
    dilations = [
        g.pick(1, 2) if 2 * k <= size else 1 for k, size in zip(kernel, shape[2:], strict=True)
    ]
    attributes |= {"group": groups, "dilations": dilations}
    share = g.pick(1, 2, 3)
    if g.pick(0, 0, 1):
        attributes["pads"] = [pad // 2 for pad in attributes["pads"]]
        weights = g.weights(shape[1], share, *kernel)
        return g.ConvTranspose(x, weights, g.weights(groups * share), **attributes)
    return g.conv(x, groups * share, shape[1] // groups, *kernel, **attributes)


layer["another_convolution"] = convolution


@layer
def pooling(g, x, shape):
    if not 3 <= len(shape) <= 5:
        return None
    kernel, attributes = window(g, shape)
    attributes |= {"kernel_shape": kernel, "ceil_mode": g.pick(0, 1)}
    if g.pick(0, 1):
        return g.MaxPool(x, **attributes)
    return g.AveragePool(x, count_include_pad=g.pick(0, 1), **attributes)


@layer
def product(g, x, shape):
    batch = [g.pick(size, 1) for size in shape[:-2]]
    other = g.pick(g.weights, g.weights, g.input)(*g.pick([], batch), shape[-1], g.pick(1, 3, 4))
    return g.MatMul(x, other)


@layer
def dense(g, x, shape):
    axis = g.axis(shape)
    weights = g.weights(4, int(np.prod(shape[axis:])))
    return g.Gemm(g.Flatten(x, axis=axis), weights, g.weights(4), transB=1)


@layer
def normalization(g, x, shape):
    if len(shape) > 1 and g.pick(0, 1):
        return g.BatchNormalization(x, *g.weights(3, shape[1]), np.abs(g.weights(shape[1])))
    if g.pick(0, 1):
        return g.Softmax(x, axis=g.axis(shape))
    return g.LayerNormalization(x, *g.weights(2, shape[-1]), epsilon=0.01)


@layer
def reduction(g, x, shape):
    axes = ints(*{g.axis(shape) % len(shape) for _ in range(2)})
    kind = g.pick("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2")
    return g.op(kind, x, axes, keepdims=g.pick(0, 1))


@layer
def position(g, x, shape):
    return g.Cast(g.ArgMax(x, axis=g.axis(shape)), to=TensorProto.FLOAT)


@layer
def transposition(g, x, shape):
    return g.Transpose(x, perm=g.rng.permutation(len(shape)).tolist())


@layer
def reshaping(g, x, shape):
    sizes, rest = [], int(np.prod(shape))
    for _ in range(g.pick(1, 2, 3, 3, 4)):
        sizes.append(g.pick(*(n for n in range(1, 13) if rest % n == 0)))
        rest //= sizes[-1]
    return g.Reshape(x, ints(*sizes, -1))


@layer
def slicing(g, x, shape):
    axis, step = g.axis(shape), g.pick(1, 1, 2, -1, -2)
    start = g.some(-shape[axis], shape[axis] - 1, 1)[0]
    return g.Slice(x, ints(start), ints(99 * step), ints(axis), ints(step))


@layer
def joining(g, x, shape):
    same = [name for name, value in g.values.items() if value.shape == shape]
    return g.Concat(x, g.pick(*same, g.weights(*shape)), axis=g.axis(shape))


@layer
def padding(g, x, shape):
    pads = [g.some(0, min(size - 1, 2), 1)[0] * (n > 1) for n, size in [*enumerate(shape)] * 2]
    mode = g.pick("constant", "constant", "reflect", "edge")
    return g.Pad(x, ints(*pads), g.pick(0.0, 0.0, 1.5), mode=mode)


@layer
def gathering(g, x, shape):
    axis = g.axis(shape)
    return g.Gather(x, g.rng.integers(-shape[axis], shape[axis], g.pick(1, 3)), axis=axis)


@layer
def enlarging(g, x, shape):
    if len(shape) != 4:
        return g.Tile(x, ints(*g.some(1, 2, len(shape))))
    if shape[1] % 4 == 0:
        return g.DepthToSpace(x, blocksize=2, mode=g.pick("DCR", "CRD"))
    scales = floats(1, 1, g.pick(2, 3), g.pick(1.5, 2))
    return g.Resize(x, "", scales, mode=g.pick("nearest", "linear"))


def make_case(seed, scratch):
    g = RandomGraph(seed)
    x = g.input(g.pick(1, 1, 2), *g.some(1, 8, g.pick(2, 3, 3, 3, 4)))
    g.values[x] = g.data[x][0]
    while len(g.values) < 4 + seed % 8:
        g.grow()
    names = list(g.values)[1:]
    folder = g.save(scratch / str(seed), list(dict.fromkeys([names[-1], g.pick(*names)])))
    # With ten samples the quantizer also fits, equalises and reorders.
    count = g.pick(1, 10)
    calibration = {n: x * (1 + g.weights(count, *x.shape[1:]) / 50) for n, x in g.data.items()}
    np.savez(folder / "calib.npz", **calibration)
    return g, folder


runners, scratch, count = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
for first in range(0, count, 100):
    cases = [make_case(seed, scratch) for seed in range(first, min(first + 100, count))]
    check(runners / "run-float", cases, "--keep-rounding")
    subprocess.run([runners / "run-quantized", *(folder for _, folder in cases)], check=True)
    shutil.rmtree(scratch)
print(count, "graphs agree")
