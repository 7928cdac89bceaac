// RUN: npu-opt %s --split-input-file --npu-partition=split=latency | FileCheck %s

// Each device takes half of the rows, and gets one row of halo from the other.
// CHECK-LABEL: @rows
// CHECK: %[[TOP:.*]] = npu.conv {{.*}} pads [1, 1, 0, 1] : {{.*}} -> tensor<1x16x32x128x
// CHECK: %[[ROW:.*]] = npu.slice %[[TOP]] offsets [0, 15, 0, 0] {{.*}} -> tensor<1x1x32x128x
// CHECK: %[[ABOVE:.*]] = npu.transfer %[[ROW]] {npu.device = 1 : i64}
// CHECK: %[[BOTTOM:.*]] = npu.conv {{.*}} pads [0, 1, 1, 1] {npu.device = 1 : i64}
// CHECK: %[[ROW:.*]] = npu.slice %[[BOTTOM]] offsets [0, 0, 0, 0]
// CHECK: %[[BELOW:.*]] = npu.transfer %[[ROW]] :
// CHECK: npu.concat %[[TOP]], %[[BELOW]] axis 1
// CHECK: npu.concat %[[ABOVE]], %[[BOTTOM]] axis 1 {npu.device = 1 : i64}
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
!image = tensor<1x32x32x128x!npu.fixed<si8, 0>>
module attributes {npu.target = "devices: 2"} {
  func.func @rows(%x: !image) -> !image {
    %w = npu.constant dense<1> : tensor<128x3x3x128xi8> as tensor<128x3x3x128x!w>
    %s = npu.constant dense<1.0> : tensor<128xf32>
    %a = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1]
        : (!image, tensor<128x3x3x128x!w>, tensor<128xf32>, tensor<128xf32>) -> !image
    %b = npu.conv %a, %w, %s, %s strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1]
        : (!image, tensor<128x3x3x128x!w>, tensor<128xf32>, tensor<128xf32>) -> !image
    return %b : !image
  }
}

// -----

// Where weights are most of the work, each device takes half of them.
// CHECK-LABEL: @channels
// CHECK: npu.matmul {{.*}} -> tensor<1x1x256x
// CHECK: npu.matmul {{.*}} {npu.device = 1 : i64} {{.*}} -> tensor<1x1x256x
// CHECK: npu.concat {{.*}} axis 2
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
!row = tensor<1x1x512x!npu.fixed<si8, 0>>
module attributes {npu.target = "devices: 2"} {
  func.func @channels(%x: !row) -> !row {
    %w = npu.constant dense<1> : tensor<1x512x512xi8> as tensor<1x512x512x!w>
    %s = npu.constant dense<1.0> : tensor<512xf32>
    %y = npu.matmul %x, %w, %s, %s : (!row, tensor<1x512x512x!w>, tensor<512xf32>, tensor<512xf32>) -> !row
    return %y : !row
  }
}

// -----

// A message would take longer than the whole layer, so the others stay idle.
// CHECK-LABEL: @too_small
// CHECK-NOT: npu.device
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
!rows = tensor<1x8x64x!npu.fixed<si8, 0>>
module attributes {npu.target = "devices: 4"} {
  func.func @too_small(%x: !rows) -> !rows {
    %w = npu.constant dense<1> : tensor<1x64x64xi8> as tensor<1x64x64x!w>
    %s = npu.constant dense<1.0> : tensor<64xf32>
    %y = npu.matmul %x, %w, %s, %s : (!rows, tensor<1x64x64x!w>, tensor<64xf32>, tensor<64xf32>) -> !rows
    return %y : !rows
  }
}
