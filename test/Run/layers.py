# A dumped layer is what the device computed, and dumping changes no other output.
# RUN: %python %s %t
import numpy as np
import onnxruntime
from commands import classifier, enter_scratch_folder, outputs, refuses, save_classifier, succeeds
from numpy.testing import assert_allclose, assert_array_equal

enter_scratch_folder()
data = save_classifier(first_layer="../conv")
formats = ["--terms=4", "--activations=fixed16"]
compile_model = ["npu-compile", "model.onnx", "--calib=calib.npz", *formats, "-o", "model.npu"]
succeeds(*compile_model)
plain = outputs("model.npu", "calib.npz")

succeeds(*compile_model, "--dump-layer=all")
assert {"y", "../conv", "dense"} <= outputs("model.npu", "calib.npz").keys()
succeeds(*compile_model, "--dump-layer=../conv")
dumped = outputs("model.npu", "calib.npz")
assert list(dumped) == ["y", "../conv"]
assert_array_equal(dumped["y"], plain["y"])

network, _ = classifier()
network.graph.output[0].name = "active"
session = onnxruntime.InferenceSession(network.SerializeToString())
wanted = session.run(None, {"x": data[:, 0]})[0]
assert_allclose(dumped["../conv"][:, 0], np.moveaxis(wanted, 1, -1), atol=0.1)

refuses("no layer is called 'relu'", *compile_model, "--dump-layer=relu")
