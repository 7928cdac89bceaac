# RUN: %python %s %t
"""Weights that are short sums of powers, and tensors of integers, are kept exactly."""

from pathlib import Path

import commands
import networks
import numpy as np

commands.enter_scratch_folder()

# Integers through an add, a pool and a concat, with samples enough to tempt a fit.
net = networks.Network(5, 24, 24)
first = net.conv("x", net.random.choice([0, 1, -1, 2, -4], (5, 5, 3, 3)))
pooled = net.op("MaxPool", net.op("Add", first, "x"), kernel_shape=[3, 3], pads=[1] * 4)
joined = net.op("Concat", pooled, "x", axis=1)
last = net.conv(joined, net.random.choice([0, 3, -5, 8], (7, 10, 1, 1)))
net.save(last, net.random.integers(-7, 8, (32, *net.shape)))
result = net.run("--activations", "fixed16")
assert result.db == np.inf and result.column("weights") == ["power4", "power4x2"]

# Powers times any scale for each channel, as a folded batch norm leaves them.
net = networks.Network(16, 4, 4)
powers = net.random.choice([-1, 1], (8, 16, 3, 3)) * 0.5 ** net.random.integers(
    7, size=(8, 16, 3, 3)
)
scales = net.random.uniform(0.1, 9, (8, 1, 1, 1))
net.save(net.conv("x", powers * scales), net.random.integers(256, size=(32, *net.shape)))
result = net.run()
assert result.db > 120 and result.passes == 1

# A model that is quantized already has 8-bit integers on both sides, which four terms hold.
integers = net.random.integers(-127, 128, (8, 16, 3, 3))
net = networks.Network(16, 4, 4)
steps = net.op("Round", net.op("Div", "x", np.float32(0.07)))
net.save(net.conv(net.op("Mul", steps, np.float32(0.07)), integers * scales), net.images(32))
assert net.run("--min-db", 100).db > 100

# Blocks of zeros stay zeros, so the tiler skips them.
net = networks.Network(64, 6, 6)
filters = net.filters(32, 64, 1, 1)
filters[:, 32:] = 0
net.save(net.conv("x", filters), net.images(32))
assert 1 <= net.run("--max-passes", 2).passes <= 2
assert '"macs": 36864' in Path("stats.json").read_text()
