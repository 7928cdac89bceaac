# Decompositions keep the digits of tiny and huge results, and casts round as their types do.
# RUN: rm -rf %t && %python %s %build/test/run-float %t
import sys

import ml_dtypes
import numpy as np
from onnx import TensorProto
from onnx_graph import Recipes, build, check, floats

recipe = Recipes()
SIZES = np.geomspace(1e-20, 80, 400, dtype=np.float32)
SIGNED = np.concatenate([-SIZES, SIZES])
FRACTIONS = SIGNED[np.abs(SIGNED) < 1]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(x, 0)


def elu(x):
    return np.where(x < 0, np.expm1(x), x)


def compare(g, *rows):
    """Each row has a model of one input, the same function in NumPy, and the input's value."""
    g.tolerance, g.relative = 2e-5, True
    g.expected = [np.float32([exact(np.float64(x))] * g.samples) for _, exact, x in rows]
    return [model(g.fixed(x)) for model, _, x in rows]


@recipe
def activations(g):
    g.opset = 24
    return compare(
        g,
        (g.Sigmoid, sigmoid, SIGNED),
        (lambda x: g.Log(g.Sigmoid(x)), lambda x: -softplus(-x), -SIZES),
        (g.Swish, lambda x: x * sigmoid(x), SIGNED),
        (g.Softplus, softplus, SIGNED),
        (g.Mish, lambda x: x * np.tanh(softplus(x)), SIGNED),
        (g.Elu, elu, SIGNED),
        (g.Celu, elu, SIGNED),
    )


@recipe
def elementary_functions(g):
    edge, huge = floats(-89.3, 89.3), floats(1e19, 1e30, 3e38)
    return compare(
        g,
        (g.Sinh, np.sinh, np.concatenate([SIGNED, edge])),
        (g.Cosh, np.cosh, np.concatenate([SIGNED, edge])),
        (g.Asinh, np.arcsinh, np.concatenate([SIGNED, huge])),
        (g.Acosh, np.arccosh, np.concatenate([SIZES + 1, huge])),
        (g.Atanh, np.arctanh, FRACTIONS),
        (g.Asin, np.arcsin, FRACTIONS),
        (g.Acos, np.arccos, 1 - np.abs(FRACTIONS)),
        (g.Atan, np.arctan, np.concatenate([SIGNED, huge])),
        (lambda y: g.Pow(1.0, y), np.ones_like, floats(np.inf, -np.inf, np.nan)),
    )


@recipe
def tiny_probabilities_reach_a_product(g):
    weights = np.eye(4, dtype=np.float32) * np.float32(1e12)
    x = floats(-25, -26, -27, -30)
    return compare(g, (lambda x: g.MatMul(g.Sigmoid(x), weights), lambda x: sigmoid(x) * 1e12, x))


@recipe
def rounding_by_a_large_term(g):
    large = 1.5 * 2**23
    return compare(g, (lambda x: g.Sub(g.Add(x, large), large), np.round, SIGNED))


@recipe
def casts_round(g):
    # Each value of the narrow type, each tie between two, and the neighbours of both.
    g.tolerance, g.relative, g.expected, outputs = 0, True, [], []
    for dtype, to in (np.float16, TensorProto.FLOAT16), (ml_dtypes.bfloat16, TensorProto.BFLOAT16):
        with np.errstate(all="ignore"):
            values = np.arange(2**16, dtype=np.uint16).view(dtype).astype(np.float32)
            steps = np.diff(values, prepend=np.float32(0))
            points = np.concatenate([values, values + steps / 2])
            x = np.stack([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])
            g.expected.append(np.stack([x.astype(dtype).astype(np.float32)] * g.samples))
        outputs.append(g.Cast(g.Cast(g.fixed(x), to=to), to=TensorProto.FLOAT))
    return outputs


@recipe
def what_reads_a_cast_sees_it_rounded(g):
    g.tolerance, x = 0, g.fixed(floats(2049, 0.99999, 70000, 3))
    halves = g.Slice(g.Cast(x, to=TensorProto.FLOAT16), np.int64([0]), np.int64([3]))
    right = floats(2048, 1, np.inf).astype(np.float16)
    g.expected = [np.stack([y] * 2) for y in (right == right, right, np.isinf(right))]
    return [g.Equal(halves, right), g.Floor(halves), g.IsInf(halves)]


runner, scratch = sys.argv[1:]
check(runner, build(recipe, scratch))
