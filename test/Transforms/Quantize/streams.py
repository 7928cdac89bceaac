# RUN: %python %s %t
"""A state keeps its accuracy when it is fed back, though its slices differ ten-thousandfold."""

import commands
import networks
import numpy as np
import onnx
from onnx.helper import make_node

commands.enter_scratch_folder()
random = np.random.default_rng(0)
weights = {
    "take": random.normal(size=(16, 32)) / 16,
    # It keeps 97% of the hidden state, and so of each step's error too.
    "keep": 0.97 * np.linalg.qr(random.normal(size=(32, 32)))[0],
    "give": random.normal(size=(32, 8)),
    "leak": 0.999,
    "rise": 10,
}
nodes = [
    make_node("Split", ["state"], ["hidden", "cell"], axis=1),
    make_node("MatMul", ["x", "take"], ["taken"], "take"),
    make_node("MatMul", ["hidden", "keep"], ["kept"], "keep"),
    make_node("Add", ["taken", "kept"], ["hidden2"]),
    make_node("MatMul", ["hidden2", "give"], ["y"], "give"),
    make_node("Mul", ["cell", "leak"], ["leaked"]),
    make_node("Add", ["leaked", "rise"], ["risen"]),
    make_node("Add", ["risen", "hidden2"], ["cell2"]),
    make_node("Concat", ["hidden2", "cell2"], ["next"], axis=1),
]
network = commands.model(nodes, {"x": [1, 16], "state": [1, 64]}, ["y", "next"], weights)
onnx.save(network, "model.onnx")

frames = np.float32(random.normal(size=(3000, 1, 16)))
frames[1000:1100] = 0
session = networks.float_session()
want, states = [], [np.zeros((1, 64), np.float32)]
for frame in frames:
    y, state = session.run(None, {"x": frame, "state": states[-1]})
    want.append(y)
    states.append(state)
np.savez("calib.npz", x=frames[::30], state=states[:-1:30])
np.savez("stream.npz", x=frames)

summary = commands.succeeds(*networks.COMPILE).stdout
assert " in a stream\n" in summary, summary
got = commands.outputs("model.npu", "stream.npz", "--state=next=state")
assert networks.decibels(np.stack(want), got["y"]) > 24
assert networks.decibels(np.stack(states[1:])[..., :32], got["next"][..., :32]) > 24

# With no feedback too, a slice that a layer reads gets a format of its own.
nodes = [
    make_node("Split", ["both"], ["small", "large"], axis=1),
    make_node("MatMul", ["small", "give"], ["y"]),
    make_node("MatMul", ["large", "give"], ["z"]),
]
onnx.save(
    commands.model(nodes, {"both": [1, 64]}, ["y", "z"], {"give": weights["give"]}), "model.onnx"
)
data = random.normal(size=(80, 1, 64)) * np.repeat([1, 1e6], 32)
np.savez("calib.npz", both=data[:64])
np.savez("test.npz", both=data[64:])
commands.succeeds(*networks.COMPILE)
got = commands.outputs("model.npu", "test.npz")["y"]
assert networks.decibels(data[64:, :, :32] @ weights["give"], got) > 24
