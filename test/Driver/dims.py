# --dim gives an entry point for each size, with one quantization and one copy of the weights.
# RUN: %python %s %t
import json
from pathlib import Path

import numpy as np
import onnx
from commands import enter_scratch_folder, outputs, refuses, succeeds
from networks import COMPILE, decibels
from onnx_graph import Graph, ints, session_of


def save(g, result, *dims):
    model = g.model(result)
    for declared, name in zip(model.graph.input[0].type.tensor_type.shape.dim, dims, strict=True):
        if name:
            declared.dim_param = name
    onnx.save(model, "model.onnx")
    np.savez("calib.npz", **g.data)


def run(data, *flags):
    np.savez("in.npz", x0=data)
    (got,) = outputs("model.npu", "in.npz", *flags).values()
    return got


def check(*shape):
    data = np.float32(np.random.default_rng(5).normal(size=(8, *shape)))
    session = session_of("model.onnx")
    want, got = np.stack([session.run(None, {"x0": x})[0] for x in data]), run(data)
    assert got.shape == want.shape and decibels(want, got) > 22, (shape, decibels(want, got))
    return data, got


enter_scratch_folder()

# Calibrated at a batch of 1, whose graph is like no other.
g = Graph(samples=48)
x = g.Relu(g.conv(g.input(1, 3, 12, 12), 64, 3, 3, 3, pads=[1] * 4))
x = g.Relu(g.conv(x, 256, 64, 3, 3, strides=[2, 2], auto_pad="SAME_UPPER"))
save(g, g.Gemm(g.Flatten(g.GlobalAveragePool(x)), g.weights(256, 100)), "batch", "", "height", "")
succeeds(*COMPILE, "--terms", 2)
alone = Path("model.npu").stat().st_size
assert "other sizes" in succeeds(*COMPILE, "--terms", 2, "--dim", "batch=1,4,2").stdout
assert Path("model.npu").stat().st_size < 1.3 * alone
data, batches = check(4, 3, 12, 12)
# One quantization: only the order of the mean's float sum may differ.
assert decibels(batches.reshape(32, 1, 100), run(data.reshape(32, 1, 3, 12, 12))) > 55
stats = json.loads(succeeds("npu-run", "model.npu", "--stats=-", "--entry", "batch=2").stdout)
assert [entry["dims"] for entry in stats["entry_points"]] == [{"batch": n} for n in (1, 2, 4)]
assert stats["cycles"] == stats["entry_points"][1]["cycles"] > stats["entry_points"][0]["cycles"]
np.savez("three.npz", x0=data[:, :3])
refuses(
    "input 'x0' is 3x3x12x12, and the program takes 1x3x12x12 or 2x3x12x12 or",
    "npu-run",
    "model.npu",
    "--input",
    "three.npz",
)
refuses(
    "no entry point 'batch=3'; it has batch=1 and batch=2",
    "npu-run",
    "model.npu",
    "--entry",
    "batch=3",
)

# Pads and the mean's factor differ by size, and so do the devices' shares.
succeeds(*COMPILE, "--dim", "height=7,20", "--dim", "batch=1,3", "--devices", 2)
for batch, height in (1, 7), (3, 7), (1, 20), (3, 20):
    check(batch, 3, height, 12)

refuses("no input has a dimension called 'n'; there are batch, height", *COMPILE, "--dim", "n=1")
refuses("--dim: expected NAME=1,32,128, not 'batch=0'", *COMPILE, "--dim", "batch=0")
many = ",".join(map(str, range(1, 66)))
refuses("more than the limit of 64 entry points", *COMPILE, "--dim", f"batch={many}")

# Attention, with a table of positions that is cut to the length.
g = Graph(samples=32)
x = g.input(1, 24, 32)
x = g.Add(x, g.Slice(g.weights(64, 32), ints(0), g.Shape(x, start=1, end=2), ints(0)))
query, key, value = (g.MatMul(x, g.weights(32, 32) / 8) for _ in range(3))
x = g.Add(
    x, g.MatMul(g.Softmax(g.Mul(g.MatMul(query, g.Transpose(key, perm=[0, 2, 1])), 0.2)), value)
)
save(g, g.MatMul(g.ReduceMean(x, ints(1), keepdims=0), g.weights(32, 16)), "", "length", "")
succeeds(*COMPILE, "--dim", "length=16,32,40", "--min-db", 30)
for length in 16, 32, 40:
    check(1, length, 32)

# Formats that suit one size may not suit another.
g = Graph(samples=32)
x = g.ReduceSum(g.Abs(g.input(1, 2, 32)), ints(1), keepdims=0)
save(g, g.MatMul(x, g.weights(32, 16)), "", "length", "")
refuses("at length=64 reaches", *COMPILE, "--dim", "length=2,64")

# An unrolled loop is another graph at each length.
g = Graph(samples=8)
steps, _ = g.RNN(
    g.input(4, 1, 8), g.weights(1, 8, 8), g.weights(1, 8, 8) / 4, hidden_size=8, outputs=2
)
save(g, steps, "length", "", "")
refuses("compile each size on its own (at length=9)", *COMPILE, "--dim", "length=4,9")
