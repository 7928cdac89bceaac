# RUN: %python %s %t
"""Channels that are always small are amplified, and those that were merely idle are not."""

import commands
import networks
import numpy as np

commands.enter_scratch_folder()


def relu(net, x, _gains):
    return net.op("Relu", x)


def silu(net, x, gains):
    return net.op("Mul", x, net.op("Sigmoid", net.op("Mul", x, 1 / gains)))


def accuracy(activation, spread):
    net = networks.Network(4, 8, 8)
    gains = spread ** net.random.uniform(-1, 0, (16, 1, 1))
    first, second = (net.conv("x", net.filters(16, 4, 3, 3) * gains[:, None]) for _ in range(2))
    x = net.op("Add", activation(net, first, gains), second)
    x = net.op("MaxPool", x, kernel_shape=[2, 2])
    spatial = net.conv(x, net.filters(16, 1, 3, 3), group=16)
    joined = net.op("Concat", x, spatial, axis=1)
    last = net.conv(joined, net.filters(8, 32, 1, 1) / np.concatenate([gains, gains]))
    net.save(last, net.images(56))
    return net.run("--terms", 3, "--activations", "fixed8").db


# A network whose channels differ a thousandfold is as accurate as its even twin.
for activation in (relu, silu):
    even = accuracy(activation, 1)
    assert even > 24 and accuracy(activation, 1000) > even - 4

# Each sample fires one channel of many, so new samples fire those that calibration left idle.
net = networks.Network(512, 1, 1)
detectors = np.eye(512)[:, :, None, None] + 0.01 * net.filters(512, 512, 1, 1)
data = 0.01 * net.random.normal(size=(20 + networks.TESTED, *net.shape))
data[np.arange(len(data)), 0, net.random.permutation(512)[: len(data)]] = 1
net.save(net.conv(net.op("Relu", net.conv("x", detectors)), net.filters(64, 512, 1, 1)), data)
rare = net.run("--terms", 3, "--activations", "fixed8")
assert rare.db > rare.report["db"] - 2 > 20
