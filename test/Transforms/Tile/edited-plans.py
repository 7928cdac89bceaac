# Whatever is done to a plan or an address, the result keeps its bits or is refused.
# RUN: %python %s %t
import re
from pathlib import Path

import numpy as np
import onnx
from commands import call, enter_scratch_folder, model, outputs, succeeds
from numpy.testing import assert_array_equal
from onnx.helper import make_node

enter_scratch_folder()
random = np.random.default_rng(0)
nodes = [
    make_node("Conv", ["x", "dense"], ["a"], "dense", pads=[1] * 4),
    make_node("Conv", ["a", "own"], ["b"], "depthwise", pads=[1] * 4, group=12),
    make_node("Add", ["a", "b"], ["c"], "skip"),
    make_node("MaxPool", ["c"], ["d"], "pool", kernel_shape=[2, 2]),
    make_node("Conv", ["d", "mix"], ["e"], "mix"),
    make_node("Softmax", ["e"], ["y"], "softmax", axis=1),
]
shapes = {"dense": (12, 6, 3, 3), "own": (12, 1, 3, 3), "mix": (10, 12, 1, 1)}
weights = {name: random.normal(0, 0.2, shape) for name, shape in shapes.items()}
onnx.save(model(nodes, {"x": [2, 6, 5, 5]}, ["y"], weights), "model.onnx")
np.save("x.npy", random.normal(size=(2, 2, 6, 5, 5)))
formats = ["--activations=power4", "--terms=1", "--set=lanes=4", "--emit=quantized"]
succeeds("npu-compile", "model.onnx", "--calib=x.npy", *formats, "-o", "quantized.mlir")
planned = succeeds("npu-opt", "quantized.mlir", "--npu-legalize", "--npu-plan").stdout


def attempt(text):
    """The outputs, or else the message."""
    Path("edited.mlir").write_text(text)
    done = call("npu-opt", "edited.mlir", "--npu-tile", "-o", "tiled.mlir")
    if done.returncode == 0:
        done = call("npu-compile", "tiled.mlir", "-o", "model.npu")
    assert done.returncode in (0, 1), done.stderr
    return done.stderr if done.returncode else outputs("model.npu", "x.npy")["y"]


expected = attempt(planned)
assert "has an invalid plan: its tiles need frames of" in attempt(
    re.sub(r"_frame = \d+", "_frame = 0", planned)
)

for old, new in [("true", "false"), ("false", "true")]:
    flipped = planned.replace(f"keep_weights = {old}", f"keep_weights = {new}")
    assert_array_equal(attempt(flipped), expected)

roomy = re.sub(r"_frame = \d+", "_frame = 30000", planned)
messages, ran = "", 0
fields = r"(?:tile = \[|(?:rows|columns|_groups|_channels|address) = )([\d, ]*\d)"
for place in re.finditer(fields, roomy):
    numbers = place[1].split(", ")
    for index in range(len(numbers)):
        for value in {"1", "3", str(2 * int(numbers[index]))} - {numbers[index]}:
            edited = ", ".join([*numbers[:index], value, *numbers[index + 1 :]])
            result = attempt(roomy[: place.start(1)] + edited + roomy[place.end(1) :])
            if isinstance(result, str):
                messages += result
            else:
                assert_array_equal(result, expected, f"{place[0]} became {edited}")
                ran += 1

assert ran > 20
for rule in [
    "a depthwise product has no slices",
    "slices of power data must start on a byte",
    "tiles of power data must start on a byte",
    "a tile of a pooling is part of one image",
    "a reduction needs tiles that are runs of whole rows",
    "has an address that overlaps the result of",
]:
    assert rule in messages, rule
