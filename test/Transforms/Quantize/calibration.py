# RUN: %python %s %t
"""Calibration data that would make the printed ratio untrue is handled, or refused by name."""

from pathlib import Path

import commands
import networks
import numpy as np
import onnx
from onnx import helper

commands.enter_scratch_folder()
net = networks.chain(samples=12)
data = np.load("calib.npz")["x"]

# Repeats count once, so that none is both fitted and held out.
net.run()
binary = Path("model.npu").read_bytes()
np.savez("calib.npz", x=np.concatenate([data] * 4))
net.run()
assert Path("model.npu").read_bytes() == binary

# One loud sample neither hides the noise of the others, nor saturates.
for sample in (2, 3):
    loud = data.copy()
    loud[sample] *= 60
    np.savez("calib.npz", x=loud)
    commands.refuses(f"sample {sample} is far larger than most", *networks.COMPILE, "--min-db=60")
    result = net.run()
    assert result.db > 24 and abs(result.db - result.report["db"]) < 3, result
    assert commands.succeeds("npu-run", "model.npu", "--input=calib.npz").stderr == ""

# Sample 3 is fitted, and sample 2 held out.
for sample, value, text in [(3, 1e6, "1e+06"), (2, -1e30, "1e+30"), (3, np.inf, "inf")]:
    spoiled = data.copy()
    spoiled[sample].flat[5] = value
    np.savez("calib.npz", x=spoiled)
    message = f"calib.npz: input 'x', sample {sample}: it reaches {text}, where most samples stay"
    commands.refuses(message, *networks.COMPILE)

for scale in (1e-30, 1e30):
    net.save("conv4", scale * net.images(12 + networks.TESTED))
    assert net.run().db > 24

# The logarithm of a negative number is at fault, and no wider format would help.
net = networks.Network(4, 6, 6)
x = net.op("Relu", net.op("Mul", net.op("Log", "x"), np.float32(3)))
net.save(net.conv(net.op("Tanh", x), net.filters(4, 4, 1, 1)), net.images(12 + networks.TESTED))
message = "node 'log0' gives infinities or NaNs on calib.npz, and they reach layer 'conv4'"
commands.refuses(message, *networks.COMPILE, "--terms=2")
commands.succeeds(*networks.COMPILE[:2], "--calib=random", "-o", "model.npu")

# A recurrent state that was only ever zeros has no known range, so other values are refused.
nodes = [
    helper.make_node("MatMul", ["x", "w"], ["a"]),
    helper.make_node("MatMul", ["state", "w"], ["b"]),
    helper.make_node("Add", ["a", "b"], ["y"]),
]
weights = net.random.choice([1, -0.5], (16, 16))
onnx.save(
    commands.model(nodes, {"x": [1, 16], "state": [1, 16]}, ["y"], {"w": weights}), "model.onnx"
)
x = net.random.normal(size=(12, 1, 16))
np.savez("calib.npz", x=x, state=0 * x)
assert "input 'state' is zeros in every calibration" in commands.succeeds(*networks.COMPILE).stderr
np.savez("test.npz", x=0 * x, state=-np.ones_like(x))
run = ("npu-run", "model.npu", "--input")
commands.succeeds(*run, "calib.npz")
commands.refuses("sample 0: input 'state' is -1 at [0, ", *run, "test.npz")
got = commands.outputs("model.npu", "test.npz", "--allow-saturation")["y"]
assert np.allclose(got, -weights.sum(0))

# Random samples say nothing of accuracy, so nothing is said of it.
networks.chain()
assert not commands.succeeds(*networks.COMPILE, "--calib=random").stderr
