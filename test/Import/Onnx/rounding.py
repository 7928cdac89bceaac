# A quantized model's rounding is dropped where it only precedes a product, and kept elsewhere.
# RUN: %python %s %t %build/test/run-float
import sys

import commands
import numpy as np
from onnx import TensorProto
from onnx_graph import Graph, assert_close, check, ints, reference

commands.enter_scratch_folder()
COMPILE = ("npu-compile", "model.onnx", "--calib=test.npz", "-o", "model.npu")
STEP, ORT = 0.25, {"domain": "com.microsoft"}
WEIGHTS = np.random.default_rng(0).integers(-100, 100, (6, 6), np.int8)


def agrees(recipe, unrounded=None):
    """With a formula of the input, or else with ONNX Runtime, whose steps would show."""
    g = Graph()
    x = g.input(4, 6)
    outputs = recipe(g, x)
    if unrounded:
        g.expected = [np.float32(unrounded(g.data[x]))]
    check(sys.argv[2], [(g, g.save(recipe.__name__, outputs))])


def pair(g, x, zero):
    return g.DequantizeLinear(g.QuantizeLinear(x, STEP, zero), STEP, zero)


def product(g, x):
    return g.MatMul(x, np.float32(WEIGHTS))


def static(g, x):
    return product(g, pair(g, x, np.int8(-128)))


def moved_and_rescaled(g, x):
    q = g.Transpose(g.Reshape(g.QuantizeLinear(x, STEP, np.uint8(100)), ints(6, 4)))
    return product(g, g.DequantizeLinear(q, 2 * STEP, np.uint8(96)))


def fused_operators(g, x):
    steps = STEP, np.uint8(128)
    q = g.QuantizeLinear(x, *steps)
    doubled = g.QLinearAdd(q, *steps, q, *steps, *steps, **ORT)
    return g.QGemm(doubled, *steps, WEIGHTS, 1.0, np.int8(0), **ORT)


def dynamic(g, x, leaks=False):
    q, scale, zero = g.DynamicQuantizeLinear(x, outputs=3)
    sums = g.Cast(g.MatMulInteger(q, WEIGHTS, zero), to=TensorProto.FLOAT)
    y = g.Mul(sums, g.Mul(scale, 0.5))
    return g.Add(y, scale) if leaks else y


# The clamp stays: here it is a ReLU.
agrees(static, lambda x: np.maximum(x, 0) @ WEIGHTS)
agrees(moved_and_rescaled, lambda x: (2 * x.reshape(-1, 6, 4).swapaxes(1, 2) + 2) @ WEIGHTS)
agrees(fused_operators, lambda x: 2 * x @ WEIGHTS)
agrees(dynamic, lambda x: x @ WEIGHTS / 2)


@agrees
def after_the_last_product(g, x):
    return pair(g, g.MatMul(x, np.eye(6, dtype=np.float32)), np.int8(0))


@agrees
def of_weights(g, x):
    return g.MatMul(x, pair(g, g.weights(6, 6), np.int8(0)))


@agrees
def read_as_integers_too(g, x):
    q = g.QuantizeLinear(x, STEP, np.int8(0))
    return [q, product(g, g.DequantizeLinear(q, STEP))]


@agrees
def of_four_bits(g, x):
    q = g.QuantizeLinear(x, STEP, output_dtype=TensorProto.INT4)
    return product(g, g.DequantizeLinear(q, STEP))


@agrees
def whose_scale_has_another_use(g, x):
    return dynamic(g, x, leaks=True)


def inner(g, x):
    return g.DynamicQuantizeMatMul(x, WEIGHTS, 0.5, np.int8(0), **ORT)


# The compiler says what it dropped, and a flag keeps it.
for recipe in (static, dynamic, inner):
    g = Graph(samples=16)
    folder = g.save(".", recipe(g, g.input(4, 6)))
    assert "dropped the model's own rounding of 1 tensor" in commands.succeeds(*COMPILE).stderr
    assert not commands.succeeds(
        *COMPILE, "--keep-rounding", "--terms=4", "--activations=fixed16"
    ).stderr
    for name, want in reference(g, folder).items():
        assert_close(commands.outputs("model.npu", "test.npz")[name], want, 1e-4, recipe.__name__)

# A network from Brevitas keeps its weights and its roundings, so it is exact with no flags.
for kind in ("Quant", "FloatQuant", "BipolarQuant"):
    g, qonnx = Graph(samples=32), {"domain": "qonnx.custom_op.general"}
    name = g.input(1, 32)
    want = g.data[name]
    for _ in range(3):
        weights = g.weights(32, 32) / 5
        rounded = {
            "Quant": np.clip(np.rint(weights * 16), -7, 7) / 16,
            "FloatQuant": np.sign(weights) * 2.0 ** g.rng.integers(-4, -1, weights.shape),
            "BipolarQuant": np.sign(weights) / 8,
        }[kind]
        arguments = {
            "Quant": (weights, 1 / 16, 0.0, 4.0),
            "FloatQuant": (np.float32(rounded * 1.1), 1 / 16, 3.0, 0.0, 1.0, 64.0),
            "BipolarQuant": (weights, 1 / 8),
        }[kind]
        name = g.Quant(name, 0.25, 0.0, 4.0, signed=0, narrow=0, **qonnx)
        name = g.MatMul(name, g.op(kind, *arguments, **qonnx))
        want = np.clip(np.rint(want * 4), 0, 15) / 4 @ rounded
    g.save(".", name)
    commands.succeeds(*COMPILE)
    assert np.array_equal(commands.outputs("model.npu", "test.npz")[name], want), kind
