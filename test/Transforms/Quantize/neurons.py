# RUN: %python %s %t
"""Eight bits are made to suffice: by tables, offsets, free scales and scales for each row."""

import commands
import networks
import numpy as np

commands.enter_scratch_folder()
EIGHT_BITS = ("--terms", 3, "--activations", "fixed8")


def between_layers(activation):
    net = networks.Network(8, 24, 24)
    hidden = activation(net, net.conv("x", 2 * net.filters(64, 8, 3, 3)))
    net.save(net.conv(hidden, net.filters(8, 64, 3, 3)), net.noise(16))
    return net


def silu(net, x):
    return net.op("Mul", x, net.op("Sigmoid", x))


def gelu(net, x):
    curve = net.op("Erf", net.op("Mul", x, np.float32(0.5**0.5)))
    return net.op("Mul", x, net.op("Add", curve, np.float32(1)))


def hard_swish(net, x):
    return net.op("HardSwish", x)


# Each takes no longer than a ReLU. It is barely negative, so an offset spares it the sign's bit.
relu = between_layers(lambda net, x: net.op("Relu", x)).run(*EIGHT_BITS)
for activation in (silu, gelu, hard_swish):
    result = between_layers(activation).run(*EIGHT_BITS)
    assert result.cycles < 1.02 * relu.cycles and result.db > relu.db - 2.5
    text = networks.quantized_text(*EIGHT_BITS)
    assert "npu.lookup" in text and "padding =" in text and "npu.elementwise tanh" not in text

# No table where it would be too coarse, or could be left by unseen inputs.
between_layers(silu)
assert "npu.lookup" not in networks.quantized_text("--min-db", 70)
between_layers(lambda net, x: net.op("Sin", x))
assert "npu.elementwise sin" in networks.quantized_text()

# A dumped layer is the source model's, whatever gain and offset it is stored with.
between_layers(hard_swish)
commands.succeeds(*networks.COMPILE, *EIGHT_BITS, "--dump-layer", "all")
dumped = commands.outputs("model.npu", "test.npz")
sums = dumped["conv0"]
assert networks.decibels(sums * np.clip(sums / 6 + 0.5, 0, 1), dumped["hardswish1"]) > 35

# Nor is there one on the way to an output, which may be a state.
net = networks.Network(64, 64)
gate = net.op("Sigmoid", net.dense("x", 64, 64))
net.save(net.op("Add", net.op("Mul", gate, "x"), net.dense(gate, 64, 64)), net.noise(16))
assert "npu.lookup" not in networks.quantized_text()

# Pixels stay exact, however they were normalised.
net = networks.Network(3, 16, 16)
pixels = net.random.integers(0, 256, net.noise(16).shape)
net.save(net.op("Conv", "x", net.filters(32, 3, 4, 4), strides=[4, 4]), (pixels / 255 - 0.5) / 0.3)
exact = net.run("--min-db", 55, "--activations", "fixed8")
assert exact.db > 55

# Rows of very different sizes, of which the small ones matter as much.
net = networks.Network(64, 256)
normalized = net.op("LpNormalization", net.dense("x", 256, 512))
net.save(net.dense(normalized, 512, 32), net.noise(16) * 100 ** net.random.random((64, 1)))
rows = net.run()
assert rows.db > 25 and rows.passes <= 2 and net.run(*EIGHT_BITS).db < 22
assert "npu.reduce max" in networks.quantized_text()
