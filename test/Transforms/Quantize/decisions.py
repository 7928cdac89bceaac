# RUN: %python %s %t
"""Masks and classes must beat a constant answer, and near ties do not refuse a good model."""

import commands
import networks
import numpy as np
import onnx

commands.enter_scratch_folder()


def features(channels):
    net = networks.Network(3, 24, 24)
    # Few pixels flip, so it takes many samples to count them.
    net.tested = 256
    x = net.op("Relu", net.conv("x", net.filters(16, 3, 3, 3)))
    x = net.conv(x, net.filters(channels, 16, 3, 3))
    data = net.noise(64)
    net.save(x, data)
    return net, x, data


# One pixel in 200 is true, so `false` everywhere would agree 99.5% of the time.
net, x, data = features(1)
net.save(net.op("Greater", x, np.quantile(net.want, 0.995)), data, onnx.TensorProto.BOOL)
assert net.run().db > 14
message = "output 'greater3' beats a constant answer by"
commands.refuses(message, *networks.COMPILE, "--terms=1", "--activations=fixed8", "--min-db=25")

# The same, as the rarer of two classes.
net, x, data = features(2)
margin = np.quantile(net.want[:, :, 1] - net.want[:, :, 0], 0.995)
shifted = net.op("Add", x, np.float32([margin, 0])[:, None, None])
net.save(net.op("ArgMax", shifted, axis=1), data, onnx.TensorProto.INT64)
assert net.run().db > 13

# A mask that was never true says nothing, so the values before it are judged.
net, x, data = features(1)
net.save(net.op("Greater", x, 2 * net.want.max()), data, onnx.TensorProto.BOOL)
result = net.run()
assert "worst part   the input of node 'greater3'" in result.summary
assert result.report["db"] >= 25 and result.passes > 1

# Each class has a twin that differs by less than any format resolves.
net = networks.Network(32)
matrix = net.filters(16, 32).T
twins = np.concatenate([matrix, matrix + 1e-6 * net.filters(16, 32).T], 1)
net.save(
    net.op("ArgMax", net.op("MatMul", "x", twins), axis=1), net.noise(64), onnx.TensorProto.INT64
)
result = net.run()
assert np.mean(result.got % 16 == net.want % 16) > 0.9

# The best 40 of 2,304 scores come in another order at any precision, and are the same scores.
net, x, data = features(4)
plain = net.run()
flat = net.op("Flatten", x)
net.nodes.append(onnx.helper.make_node("TopK", [flat, "k"], ["best", "order"], "top"))
net.nodes.insert(0, onnx.helper.make_node("Constant", [], ["k"], value_ints=[40]))
net.save("order", data, onnx.TensorProto.INT64)
result = net.run()
pairs = zip(net.want[:, 0], result.got[:, 0], strict=True)
assert np.mean([len(set(want) & set(got)) for want, got in pairs]) > 36
assert np.mean(result.got == net.want) < 0.9 and result.passes < plain.passes + 0.3
assert "worst part   the input of node 'top'" in result.summary

# Where the order fetches other rows, a swap is another answer, so the scores get more digits.
rows = net.op("Gather", net.random.normal(size=(2304, 4)), "order")
net.save(rows, data)
assert net.run().report["db"] > result.report["db"] + 6

# Noise in a coordinate reaches what is interpolated there, so the widest formats are not needed.
net = networks.Network(8, 10, 10)
grid = net.op("Transpose", net.conv("x", net.filters(2, 8, 1, 1) / 3), perm=[0, 2, 3, 1])
net.save(net.op("GridSample", "x", grid), net.noise(64))
assert 24 < net.run().db < 45
