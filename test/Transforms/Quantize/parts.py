# RUN: %python %s %t
"""Large values in an output do not hide the errors of small ones, nor do zeros cost passes."""

import commands
import networks
import numpy as np

commands.enter_scratch_folder()


def trunk():
    """Each of 24 rows has 64 features."""
    net = networks.Network(24, 32)
    return net, net.op("Relu", net.dense(net.op("Relu", net.dense("x", 32, 64)), 64, 64))


def judged(net, output, part=..., data=None):
    """The default result, and the ratio that a part of the output really has."""
    net.save(output, net.noise(64) if data is None else data)
    result = net.run()
    where = part(net.want) if callable(part) else part
    return result, networks.decibels(net.want[where], result.got[where])


def assert_named(result, db, name):
    assert db > 24 and abs(db - result.report["db"]) < 4, (db, result.report["db"])
    assert f"worst part   output {name}\n" in result.summary, result.summary


# Boxes in pixels beside scores, joined by a Concat, or made by one layer.
net, x = trunk()
boxes = net.op("Add", net.op("Mul", net.dense(x, 64, 4), 30.0), net.random.uniform(0, 640, (24, 4)))
scores = net.op("Sigmoid", net.op("Sub", net.op("Mul", net.dense(x, 64, 8), 3.0), 4.0))
result, db = judged(net, net.op("Concat", boxes, scores, axis=2), np.s_[..., 4:])
assert_named(result, db, "'concat11'[:, :, 4:12]")

net, x = trunk()
offsets = np.concatenate([net.random.uniform(0, 640, (24, 4)), np.zeros((24, 8))], 1)
scales = np.float32([300] * 4 + [1] * 8)
both = net.op("Mul", net.op("Add", net.dense(x, 64, 12), offsets / scales), scales)
result, db = judged(net, both, np.s_[..., 4:])
assert_named(result, db, "'mul6'[:, :, 4:12]")

# A mask fills in a constant, or adds one.
for kind, fill, name in [
    ("Where", -1e9, "without its fill of -1e+09"),
    ("Where", -30, "without its fill of -30"),
    ("Add", -1e4, "without its loud values"),
]:
    net, x = trunk()
    logits, legal = net.dense(x, 64, 32), net.op("Less", "x", 1.0)
    if kind == "Add":
        masked = net.op("Add", logits, net.op("Where", legal, 0.0, fill))
    else:
        masked = net.op("Where", legal, logits, fill)
    # An input that is near the mask's threshold would be masked by chance.
    data = np.round(net.noise(64) * 2) / 2 + 0.25
    result, db = judged(net, masked, lambda want: want > -20, data)
    assert_named(result, db, f"'{masked}' {name}")

# One loud row, which is the same in each sample, or another each time.
for moves, name in [(False, "[:, 1:24, :]"), (True, " without its loud rows")]:
    net, x = trunk()
    data = net.noise(64)
    data[np.arange(len(data)), 0, net.random.integers(0, 24, len(data)) if moves else 0] += 60
    output = net.op("Add", net.dense(x, 64, 32), net.op("Mul", "x", "x"))
    result, db = judged(net, output, lambda want: np.abs(want).max(-1) < 100, data)
    assert db > 24 and (name in result.summary or "loud values" in result.summary), result.summary


# Classes that never occur, and a head that hardly ever fires, cost next to nothing.
def passes_with(activation, shift):
    net, x = trunk()
    biases = np.float32([0] * 6 + [shift] * 6)
    usual = net.op(activation, net.op("Add", net.dense(x, 64, 12), biases))
    rare = net.op(activation, net.op("Add", net.dense(x, 64, 2), np.float32(shift)))
    result, db = judged(net, net.op("Concat", usual, rare, axis=2))
    assert db > 24
    return result.passes


for activation, shift in [("Sigmoid", -20), ("Relu", -1.8)]:
    assert passes_with(activation, shift) < passes_with(activation, 0) + 0.6
