# RUN: %python %s %t
"""Terms with their own scales, shared ones and those side by side buy their decibels."""

import commands
import networks
import numpy as np

commands.enter_scratch_folder()

# On Gaussian weights and unrelated inputs, no compensation can help.
net = networks.Network(64, 128)
net.save(net.dense("x", 128, 128), net.noise(32))
wide = ("--activations", "fixed16")
one, two = (net.run("--terms", terms, *wide) for terms in (1, 2))
three = net.run("--terms", 3, "--min-db", 55, *wide)
assert 14 < one.db < 17 and two.db > 38 and three.db > 59

# Four channel groups share a term at 1.25 passes, and two at 1.5. Giving a quarter or half of the
# blocks a term of their own would gain only 1.2 and 3 dB.
for passes, gain in ((1.25, 5), (1.5, 10)):
    shared = net.run("--max-passes", passes, "--activations", "fixed8")
    assert shared.passes <= passes and shared.db > one.db + gain
    assert abs(shared.passes - shared.report["passes_per_mac"]) < 1e-6
assert (
    "sharers = 2"
    in commands.succeeds(
        "npu-opt",
        "--npu-legalize",
        "--npu-plan",
        input=networks.quantized_text("--max-passes", 1.5),
    ).stdout
)

# A depthwise layer is as quick with several terms as with one, whatever its kernel.
for size in (3, 5):
    net = networks.Network(32, 24, 24)
    net.save(net.conv("x", net.filters(32, 1, size, size), group=32), net.noise(16))
    one = net.run("--terms", 1, "--activations", "fixed8", "--target", "server")
    several = net.run("--min-db", 33, "--target", "server")
    assert several.db > 33 > one.db + 8 and several.cycles < 1.1 * one.cycles

# Weights of 8 bits are exact in three terms.
net = networks.Network(64, 128)
weights = net.random.integers(-127, 128, (128, 64))
weights[0] = 127
net.save(net.op("MatMul", "x", weights / 64), np.round(net.noise(16) * 20))
exact = net.run("--min-db", 100)
assert exact.db == np.inf and exact.passes == 3

# The compiler's own tables keep within a span, and a wider one takes a pass for each.
narrow = ("--terms", 1, "--activations", "fixed8", "--set", "exponent_span=4")
assert net.run(*narrow).passes == 1
assert net.run(*narrow, "--table", "ascending").passes == 2
