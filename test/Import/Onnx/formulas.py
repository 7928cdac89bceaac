# What the operators become whose plain formulas would cost many times their floor.
# RUN: rm -rf %t && %python %s %t | FileCheck %s
import subprocess
import sys

import numpy as np
from onnx_graph import Recipes, build, floats, ints

recipe = Recipes()


# CHECK-LABEL: == scan_in_blocks
# CHECK: npu.transpose {{.*}} -> tensor<32x{{(1x)?}}256xf32>
# CHECK-COUNT-31: npu.elementwise add {{.*}} -> tensor<1x1x256xf32>
# CHECK-NOT: npu.pad {{.*}}8192
# CHECK: return
@recipe
def scan_in_blocks(g):
    return g.CumSum(g.input(8192), np.int64(0))


# The best 4 of 64 blocks, and then of their 4 x 16 elements.
# CHECK-LABEL: == ranking_in_blocks
# CHECK: npu.reduce max {{.*}} (tensor<64x16xf32>)
# CHECK-COUNT-4: npu.reduce max {{.*}} (tensor<1x64xf32>)
# CHECK: npu.gather {{.*}} -> tensor<1x4x16xf32>
# CHECK-COUNT-4: npu.reduce max {{.*}} (tensor<1x64xf32>)
# CHECK-NOT: npu.reduce max
# CHECK: return
@recipe
def ranking_in_blocks(g):
    return g.TopK(g.input(1, 1024), ints(4), outputs=2)


# Columns are gathered as rows. No gather makes more than a piece.
# CHECK-LABEL: == resize_in_pieces
# CHECK-COUNT-2: npu.gather {{.*}} -> tensor<1x128x64xf32>
# CHECK: npu.transpose
# CHECK-COUNT-4: npu.gather {{.*}} -> tensor<1x64x128xf32>
# CHECK: npu.concat {{.*}} -> tensor<1x128x128xf32>
@recipe
def resize_in_pieces(g):
    return g.Resize(g.input(1, 1, 64, 64), "", floats(1, 1, 2, 2), mode="linear")


# CHECK-LABEL: == depthwise_volume
# CHECK-NOT: npu.concat
# CHECK-COUNT-3: npu.conv {{.*}}groups = 8 {{.*}} tensor<8x3x3x1xf32>
@recipe
def depthwise_volume(g):
    return g.conv(g.input(1, 8, 4, 5, 6), 8, 1, 3, 3, 3, group=8)


# CHECK-LABEL: == depth_alone
# CHECK: npu.conv {{.*}} (tensor<1x4x30x8xf32>, tensor<8x3x1x1xf32>
# CHECK-NOT: npu.conv
@recipe
def depth_alone(g):
    return g.conv(g.input(1, 8, 4, 5, 6), 8, 1, 3, 1, 1, group=8)


# CHECK-LABEL: == depthwise_transposed
# CHECK-COUNT-4: npu.conv {{.*}} source_macs = 640 {{.*}} tensor<8x2x2x1xf32>
# CHECK-NEXT: npu.concat {{.*}} axis 3
# CHECK-NEXT: npu.concat {{.*}} axis 3
# CHECK-NEXT: npu.concat {{.*}} axis 2
# CHECK-NEXT: npu.reshape {{.*}} -> tensor<1x10x12x8xf32>
# CHECK-NEXT: return
@recipe
def depthwise_transposed(g):
    x = g.input(1, 8, 4, 5)
    return g.ConvTranspose(x, g.weights(8, 1, 4, 4), g.weights(8), group=8, strides=[2, 2])


# CHECK-LABEL: == computed_depthwise
# CHECK-NOT: npu.concat
# CHECK-COUNT-3: npu.elementwise mul_add {{.*}} -> tensor<1x4x5x32xf32>
# CHECK-NOT: npu.matmul
@recipe
def computed_depthwise(g):
    return g.Conv(g.input(1, 32, 5, 6), g.input(32, 1, 2, 2), group=32)


# CHECK-LABEL: == computed_single_tap
# CHECK: npu.matmul
@recipe
def computed_single_tap(g):
    return g.Conv(g.input(1, 32, 5, 6), g.input(1, 32, 1, 1))


# CHECK-LABEL: == shuffle_after_reducing
# CHECK: npu.reduce max %arg0 {{.*}} -> tensor<1x6x1xf32>
# CHECK: npu.transpose
@recipe
def shuffle_after_reducing(g):
    x = g.Transpose(g.Reshape(g.input(1, 6, 40), ints(1, 2, 3, 40)), perm=[0, 2, 1, 3])
    return g.GlobalMaxPool(g.Reshape(x, ints(1, 6, 40)))


for _, folder in build(recipe, sys.argv[1]):
    print("==", folder.name, flush=True)
    model = subprocess.check_output(["npu-translate", "--import-onnx", folder / "model.onnx"])
    subprocess.run(["npu-opt", "--npu-simplify"], input=model, check=True)
