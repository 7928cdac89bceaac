# Each pass that --npu-pipeline prints runs alone on the text of the one before, and together they
# give npu-compile's binary.
# RUN: %python %s %t
import re
from pathlib import Path

import numpy as np
import onnx
from commands import enter_scratch_folder, model, succeeds
from onnx.helper import make_node

enter_scratch_folder()
# Its output has parts and a fill, and it has a state, so the passes have all that to hand on.
random = np.random.default_rng(0)
nodes = [
    make_node("MatMul", ["x", "first"], ["h"], "first"),
    make_node("Relu", ["h"], ["r"]),
    make_node("MatMul", ["r", "second"], ["s"], "second"),
    make_node("Less", ["x", "one"], ["legal"]),
    make_node("Where", ["legal", "s", "fill"], ["y"]),
    make_node("MatMul", ["state", "keep"], ["kept"], "keep"),
    make_node("Add", ["kept", "x"], ["next"]),
]
gains = 1000 ** random.uniform(-1, 0, 64)
weights = {
    "first": random.normal(size=(16, 64)) * gains,
    "second": random.normal(size=(64, 16)) / gains[:, None] * np.repeat([1, 100], 8),
    "keep": random.normal(size=(16, 16)) / 16,
    "one": 1.25,
    "fill": -1e9,
}
onnx.save(model(nodes, {"x": [1, 16], "state": [1, 16]}, ["y", "next"], weights), "model.onnx")
x, state = np.round(2 * random.normal(size=(2, 64, 1, 16))) / 2
np.savez("calib.npz", x=x, state=state)
succeeds("npu-compile", "model.onnx", "--calib=calib.npz", "--target=micro", "-o", "whole.npu")

text = succeeds("npu-translate", "--import-onnx", "model.onnx").stdout
pipeline = "--npu-pipeline=calib=calib.npz target=micro"
log = succeeds("npu-opt", pipeline, "--mlir-print-ir-after-all", input=text).stderr
*names, last = re.findall(r"IR Dump After \w+ \(([\w-]+)\)", log)
quantizer = [
    f"npu-{each}"
    for each in ["split-sums", "calibrate", "equalize", "reorder", "assign-formats", "fit"]
]
assert last == "npu-pipeline" and " ".join(quantizer) in " ".join(names), names
assert all(each in log for each in ("#calib.state<", "picked =", "fill =", "npu.channel_order"))

stages = iter(["float", "quantized", "isa"])
options = {"npu-set-target": "=target=micro"} | dict.fromkeys(quantizer, "=calib=calib.npz")
for name in names:
    own = f"=stage={next(stages)}" if name == "npu-verify-stage" else options.get(name, "")
    text = succeeds("npu-opt", f"--{name}{own}", input=text).stdout
succeeds("npu-translate", "--to-binary", "-o", "steps.npu", input=text)
assert Path("steps.npu").read_bytes() == Path("whole.npu").read_bytes()
