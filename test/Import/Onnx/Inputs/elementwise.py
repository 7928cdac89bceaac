"""Activations, functions and arithmetic."""

import numpy as np
from onnx import TensorProto, helper
from onnx_graph import Recipes, floats, ints

recipe = Recipes()
SPECIAL = floats(-30, -2.5, -1, -0.5, -1e-3, 0, 1e-3, 0.5, 1, 1.5, 30)


@recipe
def activations(g):
    g.opset, x = 24, g.fixed(SPECIAL)
    kinds = """Celu Elu Gelu HardSigmoid HardSwish Hardmax LeakyRelu LogSoftmax Mish Relu Selu
        Shrink Sigmoid Softmax Softplus Softsign Swish Tanh ThresholdedRelu"""
    return [
        *(g.op(kind, x) for kind in kinds.split()),
        *(g.op(kind, x, alpha=1.7) for kind in ("Celu", "Elu", "LeakyRelu", "Selu", "Swish")),
        g.Gelu(x, approximate="tanh"),
        g.PRelu(x, g.weights(11)),
        g.Clip(x, "", 1.0),
        g.Clip(x, 2.0, 1.0),
    ]


@recipe
def functions(g):
    kinds = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Neg Reciprocal
        Round Sign Sin Sinh Sqrt Tan"""
    inputs = [g.fixed(SPECIAL[1:-1]), g.fixed(floats(-1e-6, 3e-7)), g.fixed(floats(20, 70))]
    odd = g.fixed(floats(np.nan, np.inf, -np.inf, 1))
    tests = [g.IsNaN(odd), g.IsInf(odd), g.IsInf(odd, detect_positive=0)]
    return [g.op(kind, x) for kind in kinds.split() for x in inputs] + tests


@recipe
def newest_operators(g):
    g.opset, a, b = 29, g.input(2, 3, 4), g.input(2, 3, 4)
    x, y = g.data.values()
    weights = g.weights(3, 1, 2)
    padded = np.pad(x, [(0, 0)] * 3 + [(1, 0)])
    cubic = np.sqrt(2 / np.pi).astype(np.float32) * (x + 0.044715 * x**3)
    g.expected = [
        np.expm1(x),
        np.log1p(np.abs(x)),
        x / (1 + np.exp(-x)) * y,
        x * (1 + np.tanh(cubic)) / 2 * y,
        np.cumprod(x, -1),
        padded[..., :-1] * weights[..., 0] + padded[..., 1:] * weights[..., 1],
    ]
    return [
        g.Expm1(a),
        g.Log1p(g.Abs(a)),
        g.SwiGLU(a, b),
        g.GeGLU(a, b, approximate="tanh"),
        g.CumProd(a, np.int64(-1)),
        g.CausalConvWithState(a, weights, outputs=2)[0],
    ]


@recipe
def arithmetic(g):
    a, b = g.image(1, 3, 4, 5), g.input(3, 1, 5)
    kinds = "Add Sub Mul Div Equal Greater GreaterOrEqual Less LessOrEqual"
    p, q = g.Less(a, b), g.Less(b, 0.0)
    bases = g.fixed(floats(-2, -2, -2, 0, 0, 3))
    return [
        *(g.op(kind, a, b) for kind in kinds.split()),
        *(g.op(kind, a, b, g.weights(5)) for kind in ("Max", "Min", "Mean", "Sum")),
        *(g.op(kind, p, q) for kind in ("And", "Or", "Xor")),
        *(g.Pow(g.Abs(b), power) for power in (0.0, 3.0, -2.0, 0.5, -0.5, 1.7)),
        g.Where(g.Not(p), a, b),
        g.Pow(bases, g.fixed(floats(3, 2, 0.5, 0, 2, -1.5))),
        g.Mod(g.fixed(floats(7.5, -7.5, 1e10, 0.3)), floats(2, 2, 3, 0.1), fmod=1),
    ]


@recipe
def integers_wrap(g):
    outputs = []
    for dtype in (np.int8, np.uint8, np.int16):
        info = np.iinfo(dtype)
        a, b = (g.integers(info.min, info.max, 40, dtype=dtype) for _ in range(2))
        kinds = "Add Sub Mul BitwiseAnd BitwiseOr BitwiseXor"
        outputs += [g.op(kind, a, b) for kind in kinds.split()] + [g.BitwiseNot(a)]
        outputs += [g.Cast(a, to=to) for to in (TensorProto.INT8, TensorProto.UINT8)]
    wide, divisors = g.integers(-(2**30), 2**30, 4), ints(7, -7, 1000, -3)
    byte, bits = g.integers(0, 255, 4, dtype=np.uint8), np.uint8([0, 1, 5, 7])
    real = g.Mul(g.input(9), 9.0)
    return [
        *outputs,
        *(g.BitShift(byte, bits, direction=way) for way in ("LEFT", "RIGHT")),
        g.Div(wide, divisors),
        g.Mod(wide, divisors),
        g.Mod(wide, divisors, fmod=1),
        g.CastLike(real, wide),
        g.Cast(real, to=TensorProto.BOOL),
    ]


@recipe
def half_and_double_precision(g):
    g.tolerance = 2e-3
    halves, doubles = (g.input_of(g.weights(2, 5).astype(t)) for t in (np.float16, np.float64))
    g.initializers.append(helper.make_tensor("brain", TensorProto.BFLOAT16, [5], [1, 2, 3, 4, 0.5]))
    return [
        g.Mul(halves, g.weights(5).astype(np.float16)),
        g.Add(doubles, g.CastLike("brain", doubles)),
    ]
