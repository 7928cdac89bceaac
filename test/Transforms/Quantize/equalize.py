# RUN: %python %s %t
"""A network whose channels differ a thousandfold is as accurate as its even twin."""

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
    net.save(last, net.images(48))
    return net.run("--terms", 3, "--activations", "fixed8").db


for activation in (relu, silu):
    even = accuracy(activation, 1)
    assert even > 24 and accuracy(activation, 1000) > even - 4
