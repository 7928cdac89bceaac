# RUN: %python %s %t
"""A model is refused where float32 cannot stand in for its float64, and only there."""

import commands
import networks
import numpy as np
import onnx
from onnx.helper import make_node

commands.enter_scratch_folder()
random = np.random.default_rng(0)
matrix = random.normal(size=(8, 4))


def save(mean, dtype="float64", with_product=True):
    """A model that standardises its input; and the right answers for the last samples."""
    nodes = [
        make_node("Sub", ["x", "mean"], ["centred"], "centre"),
        make_node("Div", ["centred", "spread"], ["z"]),
        make_node("MatMul", ["z", "matrix"], ["y"])
        if with_product
        else make_node("Abs", ["z"], ["y"]),
    ]
    network = commands.model(nodes, {"x": [1, 8]}, ["y"], dtype=dtype)
    for name, value in {"mean": mean, "spread": 200, "matrix": matrix}.items():
        network.graph.initializer.append(onnx.numpy_helper.from_array(np.array(value, dtype), name))
    onnx.save(network, "model.onnx")
    data = (mean + 200 * random.normal(size=(96, 1, 8))).astype(dtype)
    np.savez("calib.npz", x=data[:64])
    np.savez("test.npz", x=data[64:])
    z = (np.float64(data[64:]) - mean) / 200
    return z @ matrix if with_product else np.abs(z)


def accuracy(want, *flags):
    commands.succeeds(*networks.COMPILE, *flags)
    return networks.decibels(want, commands.outputs("model.npu", "test.npz")["y"])


# Float32 tells apart seconds of Unix time only 128 at a time.
for with_product in (True, False):
    want = save(1.7e9, with_product=with_product)
    message = "the machine in float32, which leaves the outputs about 1"
    assert "input 'x' reaches 1.7e+09" in commands.refuses(message, *networks.COMPILE)
    assert 10 < accuracy(want, "--min-db=5") < 16
message = "node 'centre': the model computes in float64"
commands.refuses(message, "npu-compile", "model.onnx", "-o", "model.npu")

# So it does if the time comes as an integer.
save(1.7e9)
network = onnx.load("model.onnx")
network.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.INT64
network.graph.node.insert(0, make_node("Cast", ["x"], ["time"], to=onnx.TensorProto.DOUBLE))
network.graph.node[1].input[0] = "time"
onnx.save(network, "model.onnx")
np.savez("calib.npz", x=np.int64(np.load("calib.npz")["x"]))
commands.refuses("input 'x' reaches 1.7e+09", *networks.COMPILE)

assert accuracy(save(1e6)) > 24
assert accuracy(save(1e6, with_product=False)) > 70
# A model in float32 subtracts its mean exactly, and so does the machine.
assert accuracy(save(1.7e9, "float32")) > 24
