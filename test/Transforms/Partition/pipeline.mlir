// RUN: npu-opt %s --npu-partition=split=pipeline | FileCheck %s

// The first layer is as much work as the other two, so it has a device to itself.
// CHECK: %[[A:.*]] = npu.conv %arg0, {{.*}} pads [1, 0, 0, 0] :
// CHECK-NEXT: %[[T:.*]] = npu.transfer %[[A]] {npu.device = 1 : i64}
// CHECK-NEXT: %[[B:.*]] = npu.conv %[[T]], {{.*}} {npu.device = 1 : i64}
// CHECK-NEXT: npu.conv %[[B]], {{.*}} {npu.device = 1 : i64}
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
!image = tensor<1x16x16x512x!npu.fixed<si8, 0>>
module attributes {npu.target = "devices: 2"} {
  func.func @main(%x: !image) -> !image {
    %w2 = npu.constant dense<1> : tensor<512x2x1x512xi8> as tensor<512x2x1x512x!w>
    %w1 = npu.constant dense<1> : tensor<512x1x1x512xi8> as tensor<512x1x1x512x!w>
    %s = npu.constant dense<1.0> : tensor<512xf32>
    %a = npu.conv %x, %w2, %s, %s strides [1, 1] dilations [1, 1] pads [1, 0, 0, 0]
        : (!image, tensor<512x2x1x512x!w>, tensor<512xf32>, tensor<512xf32>) -> !image
    %b = npu.conv %a, %w1, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
        : (!image, tensor<512x1x1x512x!w>, tensor<512xf32>, tensor<512xf32>) -> !image
    %c = npu.conv %b, %w1, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
        : (!image, tensor<512x1x1x512x!w>, tensor<512xf32>, tensor<512xf32>) -> !image
    return %c : !image
  }
}
