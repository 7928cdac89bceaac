# Corners of the standard that are easily misread: in float, and then compiled and emulated.
# RUN: rm -rf %t && %python %s %build/test/run-float %t
import subprocess
import sys

import numpy as np
from onnx import helper
from onnx_graph import Graph, Recipes, assert_close, build, check, floats, ints, reference

recipe = Recipes()


@recipe
def softmax_spans_trailing_axes_before_opset_13(g):
    g.opset = 12
    x = g.conv(g.input(2, 2, 3, 4), 3, 2, 1, 1)
    return [g.Softmax(x), g.LogSoftmax(x, axis=2)]


@recipe
def average_of_a_partial_window(g):
    x, window = g.input(1, 2, 8, 11), {"kernel_shape": [3, 4], "strides": [3, 3], "ceil_mode": 1}
    padded = {"pads": [1, 1, 1, 1], "count_include_pad": 1}
    return [g.AveragePool(x, **window), g.AveragePool(x, **window, **padded)]


@recipe
def no_window_starts_in_the_padding(g):
    g.opset = 22
    window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}
    return g.MaxPool(g.input(1, 2, 3, 9), **window)


@recipe
def pads_are_begins_then_ends(g):
    x, window = g.input(1, 2, 7, 9), {"kernel_shape": [4, 4], "pads": [3, 0, 1, 2]}
    return [g.conv(x, 3, 2, 4, 4, **window), g.MaxPool(x, **window), g.AveragePool(x, **window)]


@recipe
def same_padding_with_strides(g):
    x, modes = g.input(1, 2, 10, 12), ("SAME_UPPER", "SAME_LOWER")
    weights = g.weights(2, 3, 3, 5)
    return [
        *(g.conv(x, 3, 2, 5, 3, strides=[2, 2], auto_pad=mode) for mode in modes),
        *(g.MaxPool(x, kernel_shape=[3, 2], strides=[2, 1], auto_pad=mode) for mode in modes),
        *(g.ConvTranspose(x, weights, strides=[2, 2], auto_pad=mode) for mode in modes),
    ]


@recipe
def output_padding_holds_sums(g):
    window = {"strides": [3, 2], "pads": [2, 1, 2, 1], "output_padding": [2, 1]}
    return g.ConvTranspose(g.input(1, 2, 4, 3), g.weights(2, 3, 5, 3), g.weights(3), **window)


@recipe
def nearest_is_not_always_repetition(g):
    x, scales = g.input(1, 2, 4, 5), floats(1, 1, 2, 3)
    return [g.Resize(x, "", scales, nearest_mode=mode) for mode in ("floor", "ceil")]


@recipe
def groups_take_consecutive_channels(g):
    return g.conv(g.input(1, 8, 5, 6), 12, 2, 3, 2, group=4)


@recipe
def explicit_zeros_win_a_maximum(g):
    negative = g.Sub(g.input(1, 2, 5, 6), 5.0)
    return g.MaxPool(g.Pad(negative, ints(0, 0, 1, 2, 0, 0, 2, 1)), kernel_shape=[3, 3])


@recipe
def reshape_keeps_channels_first_order(g):
    x = g.conv(g.input(1, 2, 5, 7), 3, 2, 2, 2)
    computed = g.Concat(g.Shape(x, end=1), ints(-1), axis=0)
    return [
        g.MatMul(g.Reshape(x, ints(0, 0, -1)), g.weights(24, 5)),
        g.Gemm(g.Reshape(x, computed), g.weights(5, 72), transB=1),
    ]


@recipe
def a_dead_channel_keeps_its_bias(g):
    weights = g.weights(3, 2, 3, 3) * floats(1, 1e-14, 1).reshape(3, 1, 1, 1)
    return g.Conv(g.input(1, 2, 6, 6), weights, floats(0, 9, 0))


@recipe
def ties_round_to_even(g):
    # For some of these, multiplying by the reciprocal of the scale misses the tie.
    g.tolerance, scale = 0, np.float32(0.9375)
    x = g.fixed((np.arange(-140, 140, dtype=np.float32) + 0.5) * scale)
    pairs = [(g.QuantizeLinear(x, scale, zero), zero) for zero in (np.int8(-3), np.uint8(0))]
    return [pairs[0][0], *(g.DequantizeLinear(q, scale, zero) for q, zero in pairs)]


@recipe
def scales_follow_their_axis(g):
    x, stored = g.input(1, 3, 5, 5), g.rng.integers(-100, 100, (3, 3, 3, 3)).astype(np.int8)
    scales, zeros = floats(0.001, 0.02, 0.005), np.int8([9, 0, -20])
    return [g.Conv(x, g.DequantizeLinear(stored, scales, zeros, axis=axis)) for axis in (0, 1)]


@recipe
def a_long_kernel_and_stride(g):
    return g.conv(g.input(1, 1, 700), 3, 1, 128, strides=[64])


@recipe
def angles_past_one_period(g):
    angles = g.Mul(g.input(1, 3, 4, 4), floats(1, 4, 9).reshape(3, 1, 1))
    return [g.Cos(angles), g.Sin(angles)]


@recipe
def empty_attributes_are_defaults(g):
    x = g.input(1, 2, 5, 6)
    return [
        g.conv(x, 3, 2, 3, 3, auto_pad="", pads=[1, 0, 1, 2]),
        g.MaxPool(x, kernel_shape=[2, 2], auto_pad=""),
        g.ConvTranspose(x, g.weights(2, 3, 2, 2), auto_pad=""),
    ]


@recipe
def gemm_of_other_ranks(g):
    g.opset = 7
    x, row, weights, bias = g.input(2, 3, 2, 2), g.input(12), g.weights(5, 12), g.weights(5)
    g.expected = [
        g.data[name].reshape(g.samples, -1, 12) @ weights.T + bias for name in (x, row, x)
    ]
    pairs = [(x, weights), (row, weights), (x, weights[None, None])]
    return [g.Gemm(a, b, bias, transB=1) for a, b in pairs]


@recipe
def bounds_at_and_past_32_bits(g):
    g.tolerance, most, wide = 0, np.int64(2**31 - 1), np.iinfo(np.int64)
    edges, small = g.fixed(ints(-(2**31), -5, 0, 7, most)), g.integers(-9, 9, 5)
    return [
        g.Clip(edges, np.int64(0), np.int64(wide.max)),
        g.Clip(edges, np.int64(wide.min), np.int64(3)),
        g.Min(edges, most),
        g.Min(ints(2**40, 1, 2**40, 1, 2**40), edges),
        g.Max(edges, -most - 1),
        g.Equal(edges, most),
        g.Less(small, np.int64(wide.max)),
        g.Greater(small, np.int64(wide.min)),
        g.Where(g.Less(small, np.int64(0)), most, small),
        g.Mod(small, most),
    ]


def classifier(g):
    features = g.Flatten(g.Relu(g.conv(g.input(1, 2, 4, 5), 3, 2, 3, 3)))
    return g.model(g.Gemm(features, g.weights(18, 4), g.weights(4)))


@recipe
def a_free_batch(g):
    model = classifier(g)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "N"
    return model


@recipe
def weights_listed_as_inputs(g):
    model = classifier(g)
    for w in g.initializers:
        model.graph.input.append(helper.make_tensor_value_info(w.name, w.data_type, w.dims))
    return model


@recipe
def nodes_out_of_order(g):
    model = classifier(g)
    model.graph.node.reverse()
    return model


runner, scratch = sys.argv[1:]
cases = build(recipe, scratch, samples=16)
g = Graph(samples=16)
external = {"save_as_external_data": True, "size_threshold": 0, "location": "weights.bin"}
cases.append((g, g.save(f"{scratch}/external_data", classifier(g), **external)))
check(runner, cases)

for g, folder in cases:
    compile_ = ["npu-compile", "model.onnx", "--calib", "test.npz", "--min-db", "40", "-o", "m.npu"]
    subprocess.run(compile_, cwd=folder, check=True)
    run = ["npu-run", "m.npu", "--input", "test.npz", "-o", "emulated.npz"]
    subprocess.run(run, cwd=folder, check=True)
    for name, want in reference(g, folder).items():
        got = np.load(folder / "emulated.npz")[name]
        assert_close(got, want, 0.05 if g.tolerance else 0, f"{folder}, emulated, output {name}")
