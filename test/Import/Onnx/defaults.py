# Data for an input that has a default is used or refused, and never ignored.
# RUN: %python %s %t
from pathlib import Path

import numpy as np
import onnx
from commands import classifier, enter_scratch_folder, model, outputs, refuses, succeeds
from numpy.testing import assert_array_equal
from onnx import helper

enter_scratch_folder()
x = np.float32([[8, 4], [2, 6]])
divide = model(
    [helper.make_node("Div", ["x", "t"], ["y"])], {"x": [2], "t": [1]}, ["y"], {"t": [2]}
)
onnx.save(divide, "divide.onnx")
for name, t in {"same": [[2], [2]], "four": [4], "varied": [[1], [4]]}.items():
    np.savez(f"{name}.npz", x=x, t=t)
np.savez("alone.npz", x=x)


def compile_with(*flags, source="divide.onnx"):
    return succeeds("npu-compile", source, "-o", "m.npu", *flags).stdout


def gives(data, wanted):
    assert_array_equal(outputs("m.npu", data)["y"], wanted)


def rejects(data, message, *flags):
    refuses(message, "npu-run", "m.npu", "--input", data, *flags)


for flags in ([], ["--calib=alone.npz"], ["--calib=random"]):
    assert "frozen" not in compile_with(*flags)
    gives("alone.npz", x / 2)
    gives("same.npz", x / 2)
    rejects("four.npz", "input 't' was frozen at 2 when the model was compiled, but is 4")
rejects("alone.npz", "--state: input 't' was frozen", "--state=y=t")

assert "frozen       input 't'" in compile_with("--calib=four.npz")
gives("four.npz", x / 4)
rejects("same.npz", "input 't' was frozen at 4")

for flag in ("--calib=varied.npz", "--shape=t=1"):
    compile_with(flag)
    gives("varied.npz", x / [[1], [4]])
    rejects("alone.npz", "no array for the input 't'")

# An array with no name is for the only input, though that has a default.
onnx.save(
    model([helper.make_node("Abs", ["x"], ["y"])], {"x": [2]}, ["y"], {"x": [1, 1]}), "a.onnx"
)
np.save("lone.npy", x)
compile_with(source="a.onnx")
rejects("lone.npy", "input 'x' was frozen at 1")
compile_with("--calib=lone.npy", source="a.onnx")
gives("lone.npy", x)

# Old exporters list every weight as an input: more than may decide shapes, and too large to copy.
network, data = classifier()
np.savez("calib.npz", x=data)
for n in range(100):
    network.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([n]), f"bias{n}"))
    network.graph.node[-1].output[0] = f"sum{n}"
    network.graph.node.append(helper.make_node("Add", [f"sum{n}", f"bias{n}"], ["y"], f"add{n}"))
onnx.save(network, "new.onnx")
network.ir_version = 3
weights = {w.name: onnx.numpy_helper.to_array(w) for w in network.graph.initializer}
network.graph.input.extend(helper.make_tensor_value_info(n, 1, w.shape) for n, w in weights.items())
onnx.save(network, "old.onnx")

flags = ["--terms=2", "--activations=fixed16"]
compile_with("--calib=calib.npz", *flags, source="new.onnx")
expected, size = outputs("m.npu", "calib.npz")["y"], Path("m.npu").stat().st_size
assert "frozen" not in compile_with("--calib=calib.npz", *flags, source="old.onnx")
assert Path("m.npu").stat().st_size < size + weights["matrix"].nbytes
np.savez("all.npz", x=data, **{name: np.float64(w) for name, w in weights.items()})
gives("all.npz", expected)
np.savez("other.npz", x=data, **weights | {"filters": -weights["filters"]})
rejects("other.npz", "input 'filters' was frozen at another value")

# The check survives MLIR, and other weights in the calibration data are compiled in.
compile_with("--calib=other.npz", *flags, "--emit=quantized", source="old.onnx")
Path("m.npu").rename("m.mlir")
compile_with(source="m.mlir")
rejects("all.npz", "input 'filters' was frozen at another value")
assert np.abs(outputs("m.npu", "other.npz")["y"] - expected).mean() > 1
