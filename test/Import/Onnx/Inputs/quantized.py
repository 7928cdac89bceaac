"""Models that are already quantized."""

import numpy as np
from onnx import TensorProto, helper
from onnx_graph import Recipes, floats

recipe = Recipes()


@recipe
def quantized(g):
    # A sum that is nearly a tie may round the other way.
    g.tolerance = 1
    byte = (g.integers(0, 255, 1, 2, 4, 4, dtype=np.uint8), 0.02, np.uint8(120))
    rows = (g.integers(0, 255, 3, 4, dtype=np.uint8), 0.02, np.uint8(7))
    filters = (g.rng.integers(0, 255, (3, 2, 2, 2), np.uint8), floats(0.01, 0.02, 0.03))
    matrix = (g.rng.integers(0, 255, (4, 5), np.uint8), 0.004, np.uint8(100))
    out, bias, ort = (0.1, np.uint8(100)), np.int32([900, -900, 0]), {"domain": "com.microsoft"}
    return [
        g.QLinearConv(*byte, *filters, np.uint8([128] * 3), *out, bias, pads=[1] * 4),
        g.QLinearMatMul(*rows, *matrix, *out),
        g.ConvInteger(byte[0], filters[0], byte[2], pads=[1] * 4),
        g.MatMulInteger(rows[0], matrix[0], rows[2], matrix[2]),
        g.QGemm(*rows, *matrix, np.int32([999] * 5), *out, **ort),
        *(g.op(kind, *byte, *byte, *out, **ort) for kind in ("QLinearAdd", "QLinearMul")),
        *(g.op(f"QLinear{k}", *byte, *out, **ort) for k in ("GlobalAveragePool", "LeakyRelu")),
        g.QLinearSigmoid(*byte, 1 / 256, np.uint8(0), **ort),
        g.QLinearSoftmax(*byte, 1 / 256, np.uint8(0), opset=13, axis=-1, **ort),
        g.QLinearAveragePool(*byte, *out, kernel_shape=[2, 2], **ort),
        g.QLinearConcat(*out, *byte, *byte, axis=1, **ort),
    ]


@recipe
def quantize_and_dequantize(g):
    x, scales, ort = g.input(3, 8), np.abs(g.weights(3, 2)) / 50, {"domain": "com.microsoft"}
    blocks = {"axis": 1, "block_size": 4}
    nibbles = helper.make_tensor(
        "nibbles", TensorProto.INT4, [3, 8], [*range(-8, 8), *range(-4, 4)]
    )
    g.initializers.append(nibbles)
    short = (0.001, np.int16(5))
    return [
        g.QuantizeLinear(x, scales, np.zeros((3, 2), np.int8), **blocks),
        g.Mul(x, g.DequantizeLinear("nibbles", scales, **blocks)),
        g.DequantizeLinear(g.QuantizeLinear(x, *short, **ort), *short, **ort),
        *g.DynamicQuantizeLinear(x, outputs=3),
    ]
