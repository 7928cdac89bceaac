# RUN: %python %s %t
"""A small product that no format can hold runs in float, and no other does."""

import commands
import networks
import numpy as np

commands.enter_scratch_folder()


def faint_beside_loud(shape, weigh):
    """The logarithm of sums of values that span 120 dB, and then an ordinary layer."""
    net = networks.Network(*shape)
    levels = net.op("Log", net.op("Add", weigh(net), 1e-12))
    output = net.dense(levels, 8, 8)
    noise = net.noise(32)
    loudness = 10 ** net.random.uniform(-6, 0, (len(noise), 1, 1, 1, 1))
    net.save(output, abs(noise) * loudness * np.geomspace(1, 1e-6, shape[-1]))
    return net


def bands(net):
    return net.op("MatMul", "x", np.repeat(np.eye(8), 2, 0) * net.random.uniform(0.5, 1, (16, 8)))


def windows(net):
    spread = {"group": 2, "strides": [1, 2], "dilations": [2, 1], "pads": [2, 1, 1, 0]}
    return net.op("Conv", "x", abs(net.filters(6, 2, 3, 2)), np.full(6, 1e-9), **spread)


for weigh, layer in [(bands, "matmul0"), (windows, "conv0")]:
    net = faint_beside_loud((4, 5, 16), weigh)
    result = net.run()
    assert f"layer '{layer}' runs in float on the vector unit" in result.warnings
    assert result.db > 25 and result.column("name") == ["matmul3"]
    # Formats that are named are obeyed.
    assert net.run("--terms=4", "--activations=fixed16").db < 25

# A large one is still an error, and so is a goal that is only strict.
net = faint_beside_loud((32, 1100, 16), bands)
commands.refuses("the most noise comes from 'matmul0'", *networks.COMPILE)
networks.chain()
commands.refuses("can be had", *networks.COMPILE, "--min-db=120")
