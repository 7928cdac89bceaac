"""Operators whose indices, windows or weights are computed, and sequences."""

import numpy as np
from onnx import TensorProto, helper
from onnx_graph import Graph, Recipes, ints

recipe = Recipes()


@recipe
def scatters(g):
    x, whole = g.input(5, 4, 3), g.integers(-9, 9, 5, 4, 3, dtype=np.int32)
    along, rows = g.integers(-4, 4, 4, 6, 2), g.integers(0, 4, 3, 3, 2)
    distinct = g.input_of([g.rng.permutation(5)[:3, None] - 5 for _ in range(g.samples)])
    updates, counts = g.input(4, 6, 2), g.integers(-3, 4, 4, 6, 2, dtype=np.int32)
    kinds = ["add", "mul", "max", "min"]
    return [
        g.ScatterND(x, distinct, g.input(3, 4, 3)),
        *(g.ScatterND(x, rows, g.input(3, 3, 3), reduction=kind) for kind in kinds),
        *(g.ScatterElements(x, along, updates, axis=1, reduction=k) for k in ["none", *kinds]),
        *(g.ScatterElements(whole, along, counts, axis=1, reduction=kind) for kind in kinds),
    ]


@recipe
def scatters_in_pieces(g):
    places = g.input_of([g.rng.permutation(700)[:90, None] for _ in range(g.samples)])
    return [
        g.ScatterND(np.zeros((700, 3), np.float32), places, g.input(90, 3)),
        g.ScatterElements(g.input(50, 30), g.integers(0, 30, 50, 20), g.input(50, 20), axis=1),
    ]


@recipe
def unpooling(g):
    def pooled_and_back(size, stride):
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2}
        return g.MaxUnpool(*g.MaxPool(g.input(2, 3, 6, 8), outputs=2, **window), **window)

    return [pooled_and_back(2, 2), pooled_and_back(2, 1)]


@recipe
def regions(g):
    x, images = g.image(2, 3, 8, 10), g.integers(0, 2, 5)
    low = g.rng.uniform(-5, 14, (g.samples, 5, 2))
    corners = np.float32(np.concatenate([low, low + g.rng.uniform(0, 15, low.shape)], -1))
    boxes, sizes = (
        g.input_of(corners),
        {"output_height": 2, "output_width": 3, "spatial_scale": 0.5},
    )
    return [
        g.RoiAlign(x, each, images, mode=mode, sampling_ratio=ratio, **sizes, **origin)
        for mode in ("avg", "max")
        for each, ratio in [(boxes, 2), (boxes, 0), (corners[0], 0)]
        for origin in ({}, {"coordinate_transformation_mode": "output_half_pixel"})
    ]


@recipe
def regions_before_opset_16(g):
    g.opset = 11
    boxes = np.float32([[1, 2, 5, 4], [0, 0, 0.5, 7]])
    return g.RoiAlign(g.input(1, 2, 8, 8), boxes, ints(0, 0), output_height=2, sampling_ratio=1)


@recipe
def deformed(g):
    x, spread = g.image(2, 4, 6, 7), {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 1]}
    rest = g.input(2, 24, 3, 4), g.weights(6), g.input(2, 12, 3, 4)
    return [
        g.DeformConv(x, g.weights(5, 4, 3, 3), g.input(2, 18, 4, 5)),
        g.DeformConv(x, g.weights(6, 4, 2, 3), *rest, offset_group=2, **spread),
        g.DeformConv(x, g.input(6, 2, 2, 3), *rest, offset_group=2, group=2, **spread),
    ]


@recipe
def computed_filters(g):
    x = g.image(2, 4, 6, 5)
    return [
        g.Conv(x, g.input(6, 2, 3, 2), g.input(6), group=2, strides=[2, 1], pads=[1] * 4),
        g.Conv(x, g.input(4, 1, 3, 3), group=4),
        g.ConvTranspose(x, g.input(4, 3, 3, 3), strides=[2, 2]),
    ]


@recipe
def sequences(g):
    x = g.input(5, 3)
    rows = g.SplitToSequence(x, keepdims=0)
    changed = g.SequenceErase(g.SequenceInsert(rows, g.input(3), np.int64(-2)), np.int64(0))
    body = Graph(prefix="m")
    mapped = body.graph(body.Mul(body.input(3), body.input(3)))
    mapped.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    return [
        g.SequenceAt(rows, g.fixed(np.int64(-1))),
        g.SequenceAt(g.SplitToSequence(x, np.int64(2)), np.int64(2)),
        g.SequenceAt(g.SplitToSequence(x, ints(1, 2), axis=1), np.int64(1)),
        g.ConcatFromSequence(g.Identity(changed), axis=1, new_axis=1),
        g.ConcatFromSequence(g.SequenceConstruct(x, g.input(2, 3)), axis=0),
        g.ConcatFromSequence(g.SequenceMap(rows, g.input(3), body=mapped), axis=0),
        g.SequenceLength(g.SequenceErase(rows)),
    ]


@recipe
def a_loop_appends_to_a_sequence(g):
    x, turn = g.input(4, 3), Graph(prefix="l")
    trip, goes_on, so_far = turn.fixed(np.int64(0)), turn.fixed(np.bool_(True)), turn.input(3)
    longer = turn.SequenceInsert(so_far, turn.Tanh(turn.Gather(x, trip)))
    body = turn.graph([turn.Identity(goes_on), longer])
    body.output[0].type.tensor_type.elem_type = TensorProto.BOOL
    for port in (body.input[2], body.output[1]):
        port.CopyFrom(helper.make_tensor_sequence_value_info(port.name, TensorProto.FLOAT, None))
    rows = g.Loop(np.int64(3), np.bool_(True), g.SequenceEmpty(), body=body)
    return g.ConcatFromSequence(rows, axis=0, new_axis=1)
