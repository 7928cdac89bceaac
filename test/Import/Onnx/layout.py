# What ordinary networks become: channels-last, with nothing left to transpose.
# RUN: rm -rf %t && %python %s %t | FileCheck %s --implicit-check-not=npu.transpose \
# RUN:   --implicit-check-not=npu.elementwise
import subprocess
import sys

import numpy as np
from onnx import TensorProto
from onnx_graph import Recipes, build, floats, ints

recipe = Recipes()


# CHECK: tensor<1x8x9x3xf32> {npu.port = #npu.port<"x0", float32, [1, 3, 8, 9], [0, 2, 3, 1]>}
# CHECK: npu.elementwise add
# CHECK: npu.conv {{.*}} pads [1, 1, 1, 1] clamp [0.000000e+00, 6.000000e+00] {npu.layer = "stem"}
# CHECK: npu.pool max {{.*}} {npu.layer = "t5_0"}
# CHECK: npu.matmul {{.*}} -> tensor<1x1x5xf32>
@recipe
def channels_first(g):
    x = g.Pad(g.Sub(g.input(1, 3, 8, 9), g.weights(3, 1, 1)), ints(0, 0, 1, 1, 0, 0, 1, 1))
    x = g.conv(x, 4, 3, 3, 3, name="stem")
    x = g.Clip(g.BatchNormalization(x, *np.abs(g.weights(4, 4))), 0.0, 6.0)
    x = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    return g.Gemm(g.Flatten(x), g.weights(64, 5), g.weights(5))


# CHECK: #npu.port<"x0", float32, [1, 8, 9, 3], [0, 1, 2, 3]>
# CHECK: npu.conv
# CHECK: npu.elementwise tanh
# CHECK: npu.elementwise mul_add
# CHECK: npu.conv
@recipe
def channels_last_between_transposes(g):
    x = g.conv(g.Transpose(g.input(1, 8, 9, 3), perm=[0, 3, 1, 2]), 4, 3, 3, 3)
    x = g.Transpose(x, perm=[0, 2, 3, 1])
    x = g.Transpose(g.Mul(x, g.Sigmoid(x)), perm=[0, 3, 1, 2])
    return g.Transpose(g.conv(x, 2, 4, 1, 1), perm=[0, 2, 3, 1])


# CHECK: -> (tensor<1x8x10x4xf32> {npu.port = #npu.port<"t1_0", float32, [1, 4, 8, 10], [0, 2, 3, 1]>
# CHECK: npu.conv
# CHECK: npu.elementwise copy {{.*}} -> tensor<1x4x2x5x2x4xf32>
@recipe
def repetition_is_a_broadcast(g):
    return g.Resize(g.conv(g.input(1, 3, 4, 5), 4, 3, 1, 1), "", floats(1, 1, 2, 2))


# CHECK: npu.conv {{.*}} clamp {{.*}} {npu.layer = "t0_0", source_macs = 2160 : i64} {{.*}} -> tensor<1x5x6x16xf32>
# CHECK: npu.transpose
@recipe
def transposed_convolution(g):
    x = g.ConvTranspose(
        g.input(1, 3, 4, 5), g.weights(3, 4, 3, 3), strides=[2, 2], output_padding=[1, 1]
    )
    return g.Relu(g.Add(x, g.weights(4, 1, 1)))


# A cast to half precision costs nothing where only arithmetic reads it.
# CHECK: npu.conv
@recipe
def half_precision(g):
    x = g.Cast(g.input(1, 3, 4, 5), to=TensorProto.FLOAT16)
    return g.Cast(g.Conv(x, g.weights(4, 3, 1, 1).astype(np.float16)), to=TensorProto.FLOAT)


for _, folder in build(recipe, sys.argv[1]):
    model = subprocess.check_output(["npu-translate", "--import-onnx", folder / "model.onnx"])
    subprocess.run(["npu-opt", "--npu-simplify"], input=model, check=True)
