# RUN: %python %s %t
"""A few sure answers do not vouch for a classifier, whose other answers are less sure."""

import commands
import networks
import numpy as np

commands.enter_scratch_folder()
net = networks.Network(48)
x = net.op("Relu", net.dense(net.op("Relu", net.dense("x", 48, 64)), 64, 64))
logits = net.op("Mul", net.dense(x, 64, 10), 16.0)
net.tested = 400
data = net.noise(200)
net.save(net.op("Softmax", logits), data)
surest = data[-net.tested :][np.argsort(-net.want.max(-1).ravel())]

for count in (1, 4, 8):
    np.savez("calib.npz", x=np.float32(surest[:count]))
    result = net.run()
    assert result.db > 22 and result.report["db"] < result.db + 4, (count, result)

# One value that is near zero in the only sample is no part with a scale of its own.
net = networks.Network(8)
matrix = net.filters(6, 8).T
data = net.noise(1)
matrix[:, 2] -= 0.99999 * data[0, 0] * (data[0, 0] @ matrix[:, 2]) / np.sum(data[0] ** 2)
net.save(net.op("MatMul", "x", matrix), data)
result = net.run()
assert result.db > 24 and "worst part" not in result.summary

# A last normalisation evens out rows, and a large row's error stays in that row.
net = networks.Network(32, 64)
data = net.noise(8)
data[np.arange(len(data)), 0, np.arange(len(data))] *= 30
rows = net.dense(net.op("Relu", net.dense("x", 64, 64)), 64, 64)
net.save(net.op("LayerNormalization", rows, np.ones(64)), data)
result = net.run()
assert 25 < result.db < result.report["db"] + 5, result
