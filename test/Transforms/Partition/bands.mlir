// RUN: npu-opt %s --split-input-file --npu-fuse-bands | FileCheck %s

// The 2 MiB between the layers never exist whole: the layers take turns, and the
// second gets its halo from the band before.
// CHECK: %[[A0:.*]] = npu.conv {{.*}} pads [0, 0, 0, 0]
// CHECK-NEXT: %[[B0:.*]] = npu.pool max %[[A0]] {{.*}} pads [1, 1, 0, 1]
// CHECK: %[[A1:.*]] = npu.conv
// CHECK-NEXT: %[[HALO:.*]] = npu.slice %[[A0]] {{.*}} -> tensor<1x1x128x128x
// CHECK-NEXT: %[[ROWS:.*]] = npu.concat %[[HALO]], %[[A1]] axis 1
// CHECK-NEXT: %[[B1:.*]] = npu.pool max %[[ROWS]] {{.*}} pads [0, 1, 0, 1]
// CHECK: npu.concat %[[B0]], %[[B1]], {{.*}} -> tensor<1x64x64x128x
!n = !npu.fixed<si8, 0>
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
func.func @main(%x: tensor<1x128x128x8x!n>) -> tensor<1x64x64x128x!n> {
  %w = npu.constant dense<1> : tensor<128x1x1x8xi8> as tensor<128x1x1x8x!w>
  %s = npu.constant dense<1.0> : tensor<128xf32>
  %a = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (tensor<1x128x128x8x!n>, tensor<128x1x1x8x!w>, tensor<128xf32>, tensor<128xf32>) -> tensor<1x128x128x128x!n>
  %b = npu.pool max %a kernel [3, 3] strides [2, 2] dilations [1, 1] pads [1, 1, 1, 1]
      : (tensor<1x128x128x128x!n>) -> tensor<1x64x64x128x!n>
  return %b : tensor<1x64x64x128x!n>
}

// -----

// A model that gains nothing is left as it is, even where it is not yet legal.
// CHECK-LABEL: @small
// CHECK-NEXT: npu.pad
func.func @small(%x: tensor<4xf32>) -> tensor<6xf32> {
  %y = npu.pad %x low [2] high [0] value 5.0 : (tensor<4xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}
