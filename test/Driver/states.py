# --state keeps a tensor on the device from run to run.
# RUN: %python %s %t
import json

import numpy as np
import onnx
from commands import enter_scratch_folder, outputs, refuses, succeeds
from networks import COMPILE, decibels
from onnx import helper
from onnx_graph import Graph, ints, session_of


def save(g, states, **results):
    """`states` has the shape of each state, and `results` the tensor of each output."""
    g.nodes += [helper.make_node("Identity", [value], [name]) for name, value in results.items()]
    model = g.model(list(results))
    for name, (element, shape) in states.items():
        model.graph.input.append(helper.make_tensor_value_info(name, element, shape))
    onnx.save(model, "model.onnx")
    np.savez("calib.npz", x0=g.data["x0"][:100])
    np.savez("test.npz", x0=g.data["x0"][100:])


def float_stream(states):
    session, results = session_of("model.onnx"), []
    feed = {
        name: np.zeros(
            [1 if size == "batch" else size for size in shape],
            helper.tensor_dtype_to_np_dtype(element),
        )
        for name, (element, shape) in states.items()
    }
    for x in np.load("test.npz")["x0"]:
        y, *later = session.run(["y", *(f"next_{name}" for name in states)], {"x0": x, **feed})
        feed = dict(zip(states, later, strict=True))
        results.append(y)
    return np.stack(results)


enter_scratch_folder()
KEEP = ("--state", "next_*=*")

# A recurrent cell, and the earlier frames of a convolution, which it stores channels last.
g = Graph(samples=160)
frames = g.Concat("frames", g.input(1, 8, 2, 6), axis=2)
features = g.Flatten(g.Relu(g.Conv(frames, g.weights(16, 8, 5, 3) / 10)))
cell = g.Tanh(
    g.Add(g.MatMul(features, g.weights(64, 32) / 8), g.MatMul("cell", g.weights(32, 32) / 8))
)
states = {"frames": (1, [1, 8, 3, 6]), "cell": (1, ["batch", 32])}
kept = g.Slice(frames, ints(2), ints(5), ints(2))
save(g, states, y=g.MatMul(cell, g.weights(32, 10)), next_frames=kept, next_cell=cell)
succeeds(*COMPILE, *KEEP, "--test", "test.npz", "--accuracy", "accuracy.json")
got = outputs("model.npu", "test.npz")
assert list(got) == ["y"]
measured = decibels(float_stream(states), got["y"])
assert measured > 24
with open("accuracy.json") as file:
    assert abs(json.load(file)["test"]["db"] - measured) < 0.1
for flags in ["--engine=step"], ["--shuffle=1"], KEEP:
    assert np.array_equal(outputs("model.npu", "test.npz", *flags)["y"], got["y"])
afresh = outputs("model.npu", "test.npz", "--reset-every", 30)["y"]
assert np.array_equal(afresh[:30], got["y"][:30]) and not np.array_equal(afresh[30], got["y"][30])

refuses("the model has no output 'later'", *COMPILE, "--state", "later=cell")
refuses("the model has no input 'h'", *COMPILE, "--state", "next_cell=h")
refuses("names 'cell' twice", *COMPILE, *KEEP, "--state", "y=cell")
refuses(
    "output 'y' is 1x10, but its state 'cell' is 1x32",
    *COMPILE,
    "--state",
    "y=cell",
    "--state",
    "next_frames=frames",
)
refuses("both names in 'next_*=cell' need as many `*`", *COMPILE, "--state", "next_*=cell")
refuses("--context: the model has no cache that grows", *COMPILE, *KEEP, "--context", 8)

# Two states that trade places, one that a transpose makes, and a counter: all exact. The host can
# feed them back too.
g = Graph(samples=110)
x = g.input(4, 4)
states = {"a": (1, [4, 4]), "b": (1, [4, 4]), "turned": (1, [4, 4]), "count": (6, [1])}
total = g.Add(g.Add(g.Mul("a", 2.0), "turned"), g.Cast("count", to=1))
save(
    g,
    states,
    y=total,
    next_a="b",
    next_b=g.Sub(x, "a"),
    next_turned=g.Transpose(g.Add(x, "turned")),
    next_count=g.Add("count", np.int32([3])),
)
succeeds(*COMPILE, *KEEP)
for flags in [], ["--shuffle=2"]:
    assert np.array_equal(outputs("model.npu", "test.npz", *flags)["y"], float_stream(states))
succeeds(*COMPILE[:2], "-o", "fed.npu")
assert np.array_equal(outputs("fed.npu", "test.npz", *KEEP)["y"], float_stream(states))
