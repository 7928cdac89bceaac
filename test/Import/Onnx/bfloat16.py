# Inputs and outputs of bfloat16, which NumPy holds as float32.
# RUN: %python %s %t
import ml_dtypes
import numpy as np
import onnx
from commands import enter_scratch_folder, model, outputs, succeeds
from numpy.testing import assert_array_equal

enter_scratch_folder()
bfloat16 = ml_dtypes.bfloat16
square = onnx.helper.make_node("Mul", ["x", "x"], ["y"])
onnx.save(model([square], {"x": [64]}, ["y"], dtype=bfloat16), "square.onnx")
succeeds("npu-compile", "square.onnx", "-o", "square.npu")

x = np.random.default_rng(0).normal(size=(4, 64)).astype(np.float32)
# Two ties, and values that float16 lacks.
x[0, :6] = [1 + 2**-8, 1 + 3 * 2**-8, 1e15, 1e-15, np.inf, np.nan]
rounded = x.astype(bfloat16)
for data in (x, rounded):
    np.savez("x.npz", x=data)
    assert_array_equal(
        outputs("square.npu", "x.npz")["y"], np.float32(rounded * rounded), strict=True
    )
