# A dumped layer is what the device computed, and dumping changes no other output.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from commands import enter_scratch_folder, model, outputs, refuses, succeeds
from numpy.testing import assert_allclose, assert_array_equal
from onnx.helper import make_node

enter_scratch_folder()
random = np.random.default_rng(0)
nodes = [
    make_node("Conv", ["x", "filters"], ["features"], "../conv"),
    make_node("Relu", ["features"], ["active"], "relu"),
    make_node("Conv", ["active", "mixers"], ["y"], "__/conv"),
]
weights = {"filters": random.normal(size=(8, 3, 3, 3)), "mixers": random.normal(size=(4, 8, 1, 1))}
network = model(nodes, {"x": ["batch", 3, 8, 8]}, ["y"], weights)
onnx.save(network, "model.onnx")
data = random.normal(size=(32, 1, 3, 8, 8)).astype(np.float32)
np.savez("calib.npz", x=data)

# With blocks of 4 weights, the quantizer reorders the 8 channels besides scaling them.
formats = ["--terms=4", "--activations=fixed16", "--set=units=4"]
compile_model = ["npu-compile", "model.onnx", "--calib=calib.npz", *formats, "-o", "model.npu"]
succeeds(*compile_model, "--emit=quantized")
text = Path("model.npu").read_text()
assert "npu.channel_gains" in text and "npu.channel_order" in text
succeeds(*compile_model)
plain = outputs("model.npu", "calib.npz")

# No member of the archive leads out of a folder, nor takes another layer's name.
succeeds(*compile_model, "--dump-layer=all")
every = outputs("model.npu", "calib.npz")
assert every["__/conv_"].shape[-1] == 8 and every["__/conv"].shape[-1] == 4
assert not any(".." in name for name in every)
succeeds(*compile_model, "--dump-layer=../conv")
dumped = outputs("model.npu", "calib.npz")
assert list(dumped) == ["y", "__/conv_"]
assert_array_equal(dumped["y"], plain["y"])

network.graph.output[0].name = "active"
session = onnxruntime.InferenceSession(network.SerializeToString())
wanted = session.run(None, {"x": data[:, 0]})[0]
assert_allclose(dumped["__/conv_"][:, 0], np.moveaxis(wanted, 1, -1), atol=0.1)

refuses("no layer is called 'relu'", *compile_model, "--dump-layer=relu")
