# An unrolled loop may nest concatenations deeply, and leave many tensors waiting.
# RUN: %python %s %t
import numpy as np
import onnx
from commands import enter_scratch_folder, model, outputs, succeeds
from numpy.testing import assert_array_equal
from onnx.helper import make_node

enter_scratch_folder()
np.save("x.npy", np.float32([1, 2]))


def result(nodes, name):
    onnx.save(model(nodes, {"a0": [2]}, [name], {"one": 1}), "model.onnx")
    succeeds("npu-compile", "model.onnx", "-o", "model.npu")
    return outputs("model.npu", "x.npy")[name][0]


def counting(steps):
    return [make_node("Add", [f"a{n}", "one"], [f"a{n + 1}"]) for n in range(steps)]


steps = 20_000
joins = [
    make_node("Concat", [f"b{n}" if n else "a0", f"a{n + 1}"], [f"b{n + 1}"], axis=0)
    for n in range(steps)
]
expected = np.arange(steps + 1)[:, None] + [1, 2]
assert_array_equal(result(counting(steps) + joins, f"b{steps}"), expected.ravel())

steps = 3000
sums = [
    make_node("Add", [f"b{n}" if n else f"a{steps}", f"a{steps - n - 1}"], [f"b{n + 1}"])
    for n in range(steps)
]
assert_array_equal(result(counting(steps) + sums, f"b{steps}"), expected[: steps + 1].sum(0))
