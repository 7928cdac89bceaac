# Every operator in the manual's table agrees with ONNX Runtime, or with NumPy where that has none.
# RUN: rm -rf %t && %python %s %build/test/run-float %t %root/docs/operators.md
import re
import sys
from pathlib import Path

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx_graph import Graph, Recipes, build, check, floats, ints

recipe = Recipes()
SPECIAL = floats(-30, -2.5, -1, -0.5, -1e-3, 0, 1e-3, 0.5, 1, 1.5, 30)


def image(g, *shape):
    """Computed, and stored channels-last."""
    return g.conv(g.input(*shape), shape[1], shape[1], *[1] * (len(shape) - 2))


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
    a, b = image(g, 1, 3, 4, 5), g.input(3, 1, 5)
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
def reductions(g):
    x = image(g, 2, 3, 4, 5)
    kinds = "L1 L2 LogSumExp Max Mean Min Prod Sum SumSquare"
    ties = g.integers(0, 3, 4, 9, dtype=np.float32)
    return [
        *(g.op(f"Reduce{kind}", x, ints(1, -1), keepdims=0) for kind in kinds.split()),
        g.ReduceLogSum(g.Abs(x)),
        g.ReduceSum(x, noop_with_empty_axes=1),
        g.ArgMax(ties, axis=1, select_last_index=1),
        g.ArgMin(ties, keepdims=0),
        g.CumSum(x, np.int64(3), reverse=1, exclusive=1),
        *g.TopK(ties, ints(5), outputs=2),
        *g.TopK(x, ints(2), axis=1, largest=0, outputs=2),
    ]


@recipe
def normalizations(g):
    g.opset, x = 23, image(g, 2, 6, 3, 4)
    scale, bias = g.weights(6), g.weights(6)
    # Around 300, the mean of the squares less the square of the mean would lose the variance.
    far = g.Add(g.input(4, 64), 300.0)
    return [
        g.BatchNormalization(x, scale, bias, g.weights(6), np.abs(g.weights(6))),
        g.InstanceNormalization(x, scale, bias),
        g.GroupNormalization(x, scale, bias, num_groups=2),
        *g.LayerNormalization(x, g.weights(3, 4), g.weights(3, 4), axis=2, outputs=3),
        g.InstanceNormalization(g.Unsqueeze(far, ints(0)), g.weights(4), g.weights(4)),
        g.RMSNormalization(x, g.weights(4)),
        g.LpNormalization(x, axis=1),
        g.LRN(x, size=3, alpha=0.3),
        g.MeanVarianceNormalization(x),
    ]


@recipe
def shapes(g):
    x, most = image(g, 1, 8, 4, 6), np.iinfo(np.int64).max
    ones = g.ConstantOfShape(g.Shape(x, start=2), value=numpy_helper.from_array(floats(2)))
    nothing = g.Slice(x, ints(3), ints(3), ints(1))
    ends = g.Concat(g.Constant(value_ints=[most]), ints(-most), axis=0)
    return [
        *(g.DepthToSpace(x, blocksize=2, mode=mode) for mode in ("DCR", "CRD")),
        *(g.Pad(x, ints(0, 0, 2, 1, 0, 0, 1, 3), mode=m) for m in ("reflect", "edge", "wrap")),
        *g.Split(x, axis=1, num_outputs=3, outputs=3),
        g.Pad(x, ints(-1, 2), g.input(), ints(3)),
        g.SpaceToDepth(x, blocksize=2),
        g.CenterCropPad(x, ints(7, 3), axes=[2, 3]),
        g.Slice(x, ints(1, -1), ends, ints(1, 3), ints(3, -2)),
        g.Concat(nothing, x, nothing, axis=1),
        g.Tile(g.Transpose(g.Squeeze(x)), ints(2, 1, 3)),
        g.Transpose(g.Reshape(x, ints(0, 6, -1))),
        g.Expand(g.Unsqueeze(g.Flatten(x, axis=2), ints(1)), ints(1, 3, 1)),
        g.Add(g.Identity(g.Dropout(x)), g.Mul(ones, g.EyeLike(ones, k=1))),
        g.Range(np.int64(2), g.Size(x), np.int64(50)),
    ]


@recipe
def indexing(g):
    g.opset, x = 24, image(g, 2, 3, 4, 5)
    rows, mask = g.input(4, 5), np.array([False, True, True])
    targets = g.rng.integers(0, 4, (6, 5))
    return [
        g.Gather(x, g.integers(-4, 4, 2, 3), axis=2),
        g.GatherElements(x, g.integers(-3, 3, 1, 5, 3, 5), axis=1),
        g.GatherND(x, g.integers(-3, 3, 2, 6, 2), batch_dims=1),
        *(g.ScatterElements(rows, targets, g.input(6, 5), reduction=r) for r in ("add", "max")),
        g.ScatterND(x, ints(1, 2, 0, -1).reshape(2, 2), g.input(2, 4, 5)),
        g.TensorScatter(x, g.input(2, 3, 2, 5), g.integers(0, 9, 2), mode="circular"),
        g.MaxUnpool(g.input(1, 1, 2), ints(1, 2).reshape(1, 1, 2), kernel_shape=[2], strides=[2]),
        g.OneHot(g.integers(-4, 4, 3, 2), np.int64(4), floats(1, 5), axis=1),
        g.ReverseSequence(rows, g.integers(1, 5, 5)),
        g.Trilu(x, np.int64(1), upper=0),
        g.Compress(x, mask, axis=1),
        g.Gather(rows, g.NonZero(mask)),
    ]


@recipe
def old_opsets(g):
    g.opset, x = 9, g.input(1, 2, 4, 5)
    return [
        g.Slice(x, starts=[1], ends=[-1], axes=[3]),
        g.Pad(x, pads=[0, 0, 1, 0, 0, 0, 0, 2], value=1.5),
        g.Clip(x, min=-0.5),
        g.ReduceSum(g.Unsqueeze(x, axes=[0]), axes=[3]),
        *g.Split(x, split=[1, 3], axis=2, outputs=2),
        *g.TopK(x, k=2, outputs=2),
        *(g.Upsample(x, floats(1, 1, 2, 1.5), mode=mode) for mode in ("nearest", "linear")),
        g.Scatter(g.input(3), ints(2, 0), g.input(2)),
    ]


@recipe
def windows(g):
    x, volume = g.input(2, 4, 7, 8), g.input(1, 4, 5, 6, 4)
    window = {"strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}
    return [
        g.conv(volume, 6, 2, 2, 3, 2, group=2, dilations=[2, 1, 1], **window),
        g.Conv(x, g.input(6, 2, 2, 3), g.input(6), group=2, pads=[1, 0, 0, 2], strides=[1, 2]),
        g.ConvTranspose(volume, g.weights(4, 3, 3, 2, 3), group=2, dilations=[1, 2, 2], **window),
        g.AveragePool(volume, kernel_shape=[2, 3, 2], **window),
        *g.MaxPool(x, kernel_shape=[2, 3], pads=[1, 1, 0, 1], storage_order=1, outputs=2),
        g.MaxPool(x, kernel_shape=[7, 7], pads=[3] * 4),
        g.MaxPool(g.integers(-99, 99, 1, 2, 9, dtype=np.int8), kernel_shape=[3], pads=[1, 1]),
        g.LpPool(x, kernel_shape=[2, 2], p=3),
        *(g.op(f"Global{kind}Pool", x) for kind in ("Average", "Max", "Lp")),
        g.Col2Im(g.input(1, 8, 12), ints(4, 5), ints(2, 2)),
    ]


@recipe
def products(g):
    pairs = [((2, 1, 3, 4), (5, 4, 2)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,)), ((4,), (4,))]
    a, b = g.input(2, 3, 4), g.input(2, 4, 3)
    return [
        *(g.MatMul(g.input(*left), g.input(*right)) for left, right in pairs),
        g.MatMul(g.weights(5, 3), a),
        g.Gemm(g.input(4, 3), g.weights(4, 5), g.input(3, 1), transA=1, alpha=0.5, beta=2.0),
        *(g.Einsum(a, b, equation=e) for e in ("...ij,...jk", "bij,bji->b", "aij,bjk->kab")),
        g.Einsum(a, b, g.input(3), equation="bij,bjk,k->i"),
        g.Einsum(g.input(3, 2, 3), equation="iji->ji"),
    ]


@recipe
def attention(g):
    g.opset = 23
    query, key, value = g.input(2, 4, 3, 8), g.input(2, 2, 5, 8), g.input(2, 2, 5, 6)
    mask = g.fixed(np.array([[1, 0, 1, 1, 0], [0] * 5, [1] * 5], bool))
    packed, past = g.input(2, 3, 16), g.input(2, 2, 4, 8)
    heads = {"q_num_heads": 2, "kv_num_heads": 2}
    angles, positions = (g.weights(9, 2), g.weights(9, 2)), g.integers(0, 9, 2, 3)
    return [
        g.Attention(query, key, value, mask, softcap=2.0),
        *g.Attention(packed, packed, packed, "", past, past, is_causal=1, outputs=3, **heads),
        g.RotaryEmbedding(query, *angles, positions, rotary_embedding_dim=4, interleaved=1),
        g.RotaryEmbedding(packed, *angles, positions, num_heads=4),
    ]


@recipe
def linear_attention(g):
    g.opset, heads = 27, {"q_num_heads": 4, "kv_num_heads": 2}
    query, key, value = g.input(1, 3, 12), g.input(1, 3, 6), g.input(1, 3, 4)
    gated = (g.input(1, 2, 3, 2), g.input(1, 3, 6), g.input(1, 3, 1))
    return [
        *g.LinearAttention(query, key, value, *gated, outputs=2, **heads),
        *g.LinearAttention(query, key, value, update_rule="linear", outputs=2, **heads),
    ]


@recipe
def signals(g):
    real, pairs = g.input(2, 40, 1), g.input(2, 6, 3, 2)
    windows = [g.op(f"{kind}Window", np.int64(16)) for kind in ("Blackman", "Hamming", "Hann")]
    return [
        *(g.STFT(real, np.int64(5), window) for window in windows),
        g.DFT(real, np.int64(48), onesided=1),
        g.DFT(pairs, "", np.int64(1), inverse=1),
        g.Mul(real, g.HannWindow(np.int64(5), periodic=0)),
    ]


@recipe
def recurrent(g):
    x, state, lengths = g.input(5, 3, 2), g.input(2, 3, 4), g.integers(1, 6, 3, dtype=np.int32)
    both = {"direction": "bidirectional", "hidden_size": 4}

    def weights(gates):
        return g.weights(2, 4 * gates, 2), g.weights(2, 4 * gates, 4), g.weights(2, 8 * gates)

    return [
        *g.LSTM(x, *weights(4), lengths, state, state, g.weights(2, 12), outputs=3, **both),
        g.LSTM(x, *weights(4), clip=0.8, input_forget=1, **both),
        *g.GRU(x, *weights(3), lengths, state, outputs=2, **both),
        g.GRU(x, *weights(3), linear_before_reset=1, **both),
        g.RNN(x, *weights(1), activations=["Relu", "Sigmoid"], **both),
    ]


@recipe
def resampling(g):
    x, sizes = image(g, 1, 2, 5, 7), ints(1, 2, 9, 4)
    modes = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
    grid = g.AffineGrid(g.input(1, 2, 3), ints(1, 2, 4, 6))
    return [
        *(
            g.Resize(x, "", "", sizes, mode=mode, coordinate_transformation_mode=coordinates)
            for mode in ("nearest", "linear", "cubic")
            for coordinates in modes
        ),
        *(
            g.GridSample(x, grid, mode=mode, padding_mode=border, align_corners=corners)
            for mode in ("nearest", "linear")
            for border in ("zeros", "border", "reflection")
            for corners in (0, 1)
        ),
        g.GridSample(x, grid, mode="cubic"),
        g.Resize(x, "", "", ints(3, 3), axes=[2, 3], mode="linear", antialias=1),
    ]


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


@recipe
def half_and_double_precision(g):
    g.tolerance = 2e-3
    halves, doubles = (g.input_of(g.weights(2, 5).astype(t)) for t in (np.float16, np.float64))
    g.initializers.append(helper.make_tensor("brain", TensorProto.BFLOAT16, [5], [1, 2, 3, 4, 0.5]))
    return [
        g.Mul(halves, g.weights(5).astype(np.float16)),
        g.Add(doubles, g.CastLike("brain", doubles)),
    ]


def typed(body, outputs, types):
    graph = body.graph(outputs)
    for output, element in zip(graph.output, types, strict=True):
        output.type.tensor_type.elem_type = element
    return graph


@recipe
def control_flow(g):
    x, rate, real = g.input(4, 3), g.fixed(np.int64(16000)), TensorProto.FLOAT
    taken, other = Graph(prefix="a"), Graph(prefix="b")
    branches = {
        "then_branch": typed(taken, taken.Mul(x, g.weights(3)), [real]),
        "else_branch": typed(other, other.Det(other.Slice(x, ints(0), ints(3))), [real]),
    }
    step = Graph(prefix="s")
    total = step.Add(step.input(4), step.input(4))
    scanned = typed(step, [total, step.Tanh(total)], [real] * 2)
    scan = {"num_scan_inputs": 1, "scan_input_axes": [1], "scan_input_directions": [1]}
    turn = Graph(prefix="l")
    trip, _, state = turn.fixed(np.int64(0)), turn.fixed(np.bool_(True)), turn.input(3)
    row = turn.Mul(state, turn.Gather(x, trip))
    results = [turn.Less(trip, np.int64(2)), row, turn.Neg(row)]
    looped = typed(turn, results, [TensorProto.BOOL, real, real])
    return [
        g.If(g.Equal(rate, np.int64(16000)), **branches),
        *g.Scan(g.input(4), x, body=scanned, outputs=2, **scan),
        *g.Loop(np.int64(9), np.bool_(True), g.input(3), body=looped, outputs=2),
    ]


@recipe
def local_functions(g):
    def function(name, node, attribute, reference, **fields):
        node.attribute.add(name=attribute, ref_attr_name=reference, type=AttributeProto.FLOAT)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("own", 1)]
        g.functions.append(
            helper.make_function("own", name, ["a"], ["b"], [node], opsets, **fields)
        )

    default = [helper.make_attribute("slope", 0.25)]
    leaky = helper.make_node("LeakyRelu", ["a"], ["b"])
    function("Leak", leaky, "alpha", "slope", attribute_protos=default)
    call = helper.make_node("Leak", ["a"], ["b"], domain="own")
    function("Outer", call, "slope", "given", attributes=["given"])
    x = g.input(9)
    return [g.Leak(x, domain="own"), g.Outer(x, domain="own", given=3.0)]


runner, scratch, manual = sys.argv[1:]
cases = build(recipe, scratch)
check(runner, cases)

tested = {f"{n.domain}.{n.op_type}".lstrip(".") for g, _ in cases for n in g.nodes}
rows = re.findall(r"^\| ([A-Z].*?|com\..*?) \|", Path(manual).read_text(), re.MULTILINE)
listed = {name for row in rows for name in row.split(", ")}
assert len(listed) > 150 and not listed - tested, listed - tested
