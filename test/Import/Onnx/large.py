# The formulas that only large tensors or narrow groups take agree with ONNX Runtime.
# RUN: rm -rf %t && %python %s %build/test/run-float %t
import sys

import numpy as np
from onnx_graph import Recipes, build, check, floats, ints

recipe = Recipes()


@recipe
def scans(g):
    # Small whole numbers have exact sums and products in any order.
    g.tolerance = 0
    tensors = [
        (g.integers(-9, 9, 140_001, dtype=np.float32), 0),
        (g.integers(-9, 9, 5, 333, 3), 1),
        (g.integers(-9, 9, 2, 70, 40, dtype=np.int32), -2),
        (g.Transpose(g.integers(-9, 9, 1000, 5, dtype=np.float32)), 0),
    ]
    return [
        g.CumSum(x, np.int64(axis), reverse=reverse, exclusive=exclusive)
        for x, axis in tensors
        for reverse in (0, 1)
        for exclusive in (0, 1)
    ]


@recipe
def running_product(g):
    g.opset, signs = 26, g.rng.choice(floats(-1, 1), (2, 3, 2001))
    g.expected = [np.cumprod(signs[..., ::-1], -1)[..., ::-1]]
    return g.CumProd(g.input_of(signs), np.int64(1), reverse=1)


@recipe
def rankings(g):
    g.tolerance, rising = 0, np.arange(1001, dtype=np.float32)
    rows = [
        (g.input(3, 1001), -1),
        (g.integers(0, 200, 700, 2, dtype=np.float32), 0),
        (g.integers(0, 2, 2, 1024), 1),
        (g.input_of([rising, -rising]), 0),
        (g.input_of(g.rng.choice(floats(-np.inf, 0, np.inf), (2, 601), p=[0.98, 0.01, 0.01])), 0),
    ]
    return [
        result
        for x, axis in rows
        for k, largest in ((1, 1), (20, 1), (9, 0))
        for result in g.TopK(x, ints(k), axis=axis, largest=largest, outputs=2)
    ]


@recipe
def ranking_with_nan(g):
    x = g.weights(2, 2, 900)
    x[:, 0, 17] = np.nan
    order = np.argsort(-x)[..., :5]
    values = np.take_along_axis(x, order, -1)
    values[:, 0], order[:, 0] = np.nan, 899
    g.expected = [values, order]
    return g.TopK(g.input_of(x), ints(5), outputs=2)


@recipe
def resizes(g):
    images = (g.input(1, 3, 70, 90), g.image(2, 3, 50, 60), g.image(1, 70, 12, 14))
    corners = {"coordinate_transformation_mode": "align_corners"}
    return [
        *(
            g.Resize(x, "", floats(1, 1, *scales), mode=mode, **options)
            for x in images
            for scales, mode, options in (
                ((2, 2), "linear", {}),
                ((3, 1.5), "cubic", corners),
                ((0.5, 2.5), "nearest", {}),
                ((0.5, 0.5), "linear", {"antialias": 1}),
            )
        ),
        g.Resize(g.input(1, 1, 9000), "", floats(1, 1, 2), mode="linear"),
        g.Resize(g.image(1, 4, 9, 20, 20), "", floats(1, 1, 2, 2, 2), mode="linear"),
        # Whole pieces lie outside the image.
        g.Resize(
            images[0],
            floats(0, 0, -2, 0.25, 1, 1, 1, 3),
            "",
            ints(1, 3, 160, 200),
            mode="linear",
            coordinate_transformation_mode="tf_crop_and_resize",
            extrapolation_value=7.0,
        ),
    ]


@recipe
def narrow_groups(g):
    x, volume = g.input(2, 8, 5, 6), g.input(2, 8, 5, 6, 4)
    window = {"strides": [2, 1, 2], "pads": [1, 0, 1, 0, 1, 1]}
    uneven = {"strides": [3, 2], "pads": [1, 0, 2, 1], "output_padding": [1, 1]}
    return [
        g.conv(volume, 8, 1, 3, 3, 3, group=8, pads=[1] * 6),
        g.conv(volume, 12, 2, 2, 3, 2, group=4, dilations=[2, 1, 1], **window),
        g.conv(volume, 8, 1, 3, 1, 1, group=8, strides=[2, 1, 1], pads=[2, 0, 0, 1, 0, 0]),
        g.ConvTranspose(x, g.weights(8, 1, 4, 4), g.weights(8), group=8, strides=[2, 2]),
        g.ConvTranspose(x, g.weights(8, 3, 3, 2), group=4, dilations=[1, 2], **uneven),
        g.ConvTranspose(x, g.input(8, 1, 2, 3), g.input(8), group=8, **uneven),
        g.ConvTranspose(g.input(1, 8, 7), g.weights(8, 2, 5), group=8, strides=[3]),
        g.ConvTranspose(volume, g.weights(8, 1, 3, 2, 3), group=8, **window),
    ]


@recipe
def computed_filters(g):
    uneven = {"strides": [2, 3], "dilations": [2, 1], "pads": [3, 0, 1, 2]}
    return [
        g.Conv(g.input(1, 70, 20, 21), g.input(70, 1, 5, 5), g.input(70), group=70),
        g.Conv(g.image(2, 40, 30, 31), g.input(40, 1, 3, 2), group=40, **uneven),
        g.Conv(g.input(1, 6, 60, 150), g.input(2, 3, 2, 3), group=2, pads=[70, 1, 0, 1]),
        g.Conv(g.input(2, 3, 9000), g.input(1, 3, 4)),
        g.Conv(g.weights(1, 4, 5, 6, 7), g.input(4, 1, 2, 2, 2), group=4),
    ]


def shuffle(g, x, groups, channels):
    parts = g.Reshape(x, ints(2, groups, -1, 5, 7))
    return g.Reshape(g.Transpose(parts, perm=[0, 2, 1, 3, 4]), ints(2, channels, 5, 7))


@recipe
def shufflenet(g):
    x = g.image(2, 116, 5, 7)
    for _ in range(4):
        kept, y = g.Split(x, axis=1, num_outputs=2, outputs=2)
        y = g.Relu(g.Conv(y, g.weights(58, 58, 1, 1) / 8))
        x = shuffle(g, g.Concat(kept, y, axis=1), 2, 116)
    return [
        x,
        g.GlobalAveragePool(x),
        g.conv(x, 4, 116, 3, 3),
        g.conv(x, 116, 1, 3, 3, group=116),
        g.conv(g.Concat(x, x, axis=1), 4, 232, 1, 1),
        g.conv(g.Slice(x, ints(1), ints(99), ints(1), ints(3)), 4, 33, 1, 1),
        g.conv(g.Slice(x, ints(1), ints(4), ints(2)), 4, 116, 1, 1),
    ]


@recipe
def shuffled_filters(g):
    def upscaled(x):
        return g.conv(g.DepthToSpace(x, blocksize=2, mode="CRD"), 2, 3, 1, 1)

    shared, gated = g.image(2, 12, 5, 7), g.image(2, 12, 5, 7)
    return [
        upscaled(g.PRelu(g.image(2, 12, 5, 7), g.weights(12, 1, 1))),
        upscaled(g.Add(g.Mul(gated, g.Sigmoid(gated)), g.image(2, 12, 5, 7))),
        upscaled(g.Mul(g.image(2, 12, 5, 7), g.image(2, 1, 5, 7))),
        upscaled(g.Add(shared, g.conv(shared, 12, 12, 1, 1))),
        g.conv(shuffle(g, g.conv(shared, 12, 4, 1, 1, group=3), 3, 12), 6, 4, 1, 1, group=3),
    ]


@recipe
def growing_lists(g):
    parts = [g.image(1, 3, 4, 5) for _ in range(4)]
    return [g.Concat(*parts[a:b], axis=1) for a, b in ((1, 3), (0, 3), (0, 4), (1, 4))]


@recipe
def padding_behind_a_factor(g):
    x = g.Pad(
        g.Pad(g.input(1, 3, 4, 5), ints(0, 0, 1, 0, 0, 0, 0, 2)), ints(0, 0, 1, 1, 0, 0, 1, 0)
    )
    return [g.conv(g.Mul(x, g.weights(*shape)), 2, 3, 3, 3) for shape in ((), (3, 1, 1), (8,))]


check(sys.argv[1], build(recipe, sys.argv[2]))
