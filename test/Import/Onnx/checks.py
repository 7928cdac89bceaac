# What 32 bits would get wrong, or ONNX calls an error, stops the run and names the node. Values at
# the very edge of what is allowed give ONNX Runtime's results.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
from commands import enter_scratch_folder, outputs, refuses, succeeds
from onnx import TensorProto
from onnx_graph import Graph, floats, ints, reference

MOST = 2**31 - 1
TOO_WIDE = "a result of type int64 does not fit the device's signed 32 bits"
TABLE = floats(*range(12)).reshape(4, 3)


def stops(message, model, good, *bad, dtype=np.int64, opset=21):
    """`model` adds nodes to a graph of one input, and the last of them is at fault."""
    g = Graph(opset=opset, samples=1)
    y = model(g, g.fixed(np.array(good, dtype)))
    folder = g.save("case", y)
    succeeds("npu-compile", "case/model.onnx", "--calib", "case/test.npz", "-o", "m.npu")
    np.testing.assert_array_equal(outputs("m.npu", "case/test.npz")[y], reference(g, folder)[y])
    for value in bad:
        np.savez("bad.npz", x0=np.array([value], dtype))
        refuses(
            f"node '{y}': {message}", "npu-run", "m.npu", "--input", "bad.npz", "-o", "bad_out.npz"
        )
        assert not Path("bad_out.npz").exists()


enter_scratch_folder()

stops(TOO_WIDE, lambda g, x: g.Add(x, ints(5)), [MOST - 5, -MOST - 1], [0, MOST - 4])
stops(TOO_WIDE, lambda g, x: g.Sub(x, ints(5)), [-MOST + 4], [-MOST + 3])
stops(TOO_WIDE, lambda g, x: g.Mul(x, x), [46340], [46341], [-65536], [MOST])
stops(TOO_WIDE, lambda g, x: g.Neg(x), [-MOST], [-MOST - 1])
stops(TOO_WIDE, lambda g, x: g.Abs(x), [-MOST], [-MOST - 1])
stops(TOO_WIDE, lambda g, x: g.Pow(x, ints(3)), [-1290], [1291])
stops(TOO_WIDE, lambda g, x: g.ReduceSum(x), [MOST, 9, -9], [MOST, 9, -8], [MOST, MOST, 2])
stops(TOO_WIDE, lambda g, x: g.ReduceProd(x), [1024, 1024, 2047], [1024, 1024, 2048])
stops(TOO_WIDE, lambda g, x: g.CumSum(x, np.int64(0)), [MOST - 2, 1, 1], [MOST - 1, 1, 1])
stops(
    TOO_WIDE,
    lambda g, x: g.Cast(x, to=TensorProto.INT64),
    [-(2**31), 2**31 - 128],
    [0, 2**31],
    [-3e9, 0],
    dtype=np.float32,
)
stops(
    "values compared with a constant past 32 bits",
    lambda g, x: g.Less(x, ints(2**40)),
    [MOST - 1],
    [MOST],
)

UNSIGNED = "a result of type uint32 does not fit"
one = np.uint32([1])
stops(UNSIGNED, lambda g, x: g.Sub(x, one), [1, MOST], [0, 1], dtype=np.uint32)
stops(
    UNSIGNED,
    lambda g, x: g.BitShift(x, one * 4, direction="LEFT"),
    [2**27 - 1],
    [2**27],
    [2**28],
    dtype=np.uint32,
)
stops(
    "values cast to uint64 must lie from 0 to",
    lambda g, x: g.Cast(x, to=TensorProto.UINT64),
    [0, MOST],
    [-1, 0],
)

for kind in ("Div", "Mod"):
    stops(
        "an integer is divided by zero",
        lambda g, x, kind=kind: g.op(kind, np.int32([7]), x),
        [-2, 3],
        [1, 0],
        dtype=np.int32,
    )
stops(
    "a quotient is past 2^48",
    lambda g, x: g.Mod(x, floats(0.7), fmod=1),
    [1e14, -1.9e14],
    [1, 1e20],
    dtype=np.float32,
)

ROWS = "indices must lie from -4 to 3"
stops(ROWS, lambda g, x: g.Gather(TABLE, x), [-4, 3], [0, 4], [-5, 0])
stops(ROWS, lambda g, x: g.GatherElements(TABLE, x), [[-4, 3]], [[4, 0]])
# Flattened, this index would be that of another element.
stops("indices must lie from -3 to 2", lambda g, x: g.GatherND(TABLE, x), [[3, -3]], [[0, 3]])
stops(
    "lengths must lie from 0 to 4",
    lambda g, x: g.ReverseSequence(TABLE, x),
    [1, 4, 2],
    [1, 5, 2],
    [-1, 1, 1],
)
stops(
    "write indices must lie from 0 to 2",
    lambda g, x: g.TensorScatter(TABLE[None], -TABLE[None, :2], x),
    [2],
    [3],
    opset=24,
)
stops(
    ROWS,
    lambda g, x: g.RotaryEmbedding(
        floats(1, 2).reshape(1, 1, 1, 2), TABLE[:, :1], TABLE[:, 1:2], x
    ),
    [[3]],
    [[4]],
    opset=23,
)

stops(
    "indices must lie from -4 to 3",
    lambda g, x: g.ScatterND(TABLE, x, TABLE[:1]),
    [[-4]],
    [[4]],
    [[-5]],
)
stops(
    "each index must lie in its own window",
    lambda g, x: g.MaxUnpool(floats(5, 7).reshape(1, 1, 2), x, kernel_shape=[2], strides=[2]),
    [[[1, 2]]],
    [[[2, 3]]],
)
stops(
    "with a sampling_ratio of 0, no box may be larger than the image",
    lambda g, x: g.RoiAlign(TABLE[None, None, :, :2], x, ints(0)),
    [[0, 0, 2, 4]],
    [[0, 0, 2, 6]],
    dtype=np.float32,
)
stops(
    "a value is in no category",
    lambda g, x: g.OneHotEncoder(x, cats_int64s=[2, 5], zeros=0, domain="ai.onnx.ml"),
    [5, 2],
    [5, 3],
)

# Nothing is checked where the ranges of the values show that nothing can go wrong.
g = Graph()
tokens, mask = g.integers(0, 9, 6), g.input_of(np.ones((2, 6), bool))
kept = g.Cast(g.Not(g.Equal(tokens, ints(1))), to=TensorProto.INT64)
positions = g.Add(g.Mul(g.CumSum(kept, np.int64(0)), kept), ints(1))
safe = [
    g.Gather(g.weights(16, 2), positions),
    g.Gather(TABLE, g.ArgMax(g.input(5, 4), axis=1)),
    g.Gather(TABLE, g.Clip(tokens, np.int64(0), np.int64(3))),
    g.Gather(g.weights(256, 2), g.Cast(g.integers(0, 9, 3, dtype=np.uint8), to=TensorProto.INT64)),
    g.ReduceSum(g.Sub(ints(1), g.Cast(mask, to=TensorProto.INT64))),
    g.Div(tokens, ints(3)),
]
g.save("safe", safe)
imported = succeeds("npu-translate", "--import-onnx", "safe/model.onnx").stdout
assert "npu.gather" in imported and "npu.require" not in imported, imported
