"""Shapes, indexing and resampling."""

import numpy as np
from onnx import numpy_helper
from onnx_graph import Recipes, floats, ints

recipe = Recipes()


@recipe
def shapes(g):
    x, most = g.image(1, 8, 4, 6), np.iinfo(np.int64).max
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
    g.opset, x = 24, g.image(2, 3, 4, 5)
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
def resampling(g):
    x, sizes = g.image(1, 2, 5, 7), ints(1, 2, 9, 4)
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
