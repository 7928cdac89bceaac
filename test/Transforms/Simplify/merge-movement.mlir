// RUN: npu-opt %s --split-input-file --npu-merge-movement | FileCheck %s

!t = tensor<1x2xf32>
// CHECK-LABEL: @growing_list
// CHECK-NEXT: %[[TWO:.*]] = npu.concat %arg0, %arg1 axis 1
// CHECK-NEXT: %[[THREE:.*]] = npu.concat %[[TWO]], %arg2 axis 1
// CHECK-NEXT: npu.concat %arg3, %[[THREE]] axis 1
// CHECK-NEXT: npu.concat %arg0, %arg1, %arg2 axis 0
func.func @growing_list(%a: !t, %b: !t, %c: !t, %d: !t)
    -> (tensor<1x8xf32>, tensor<3x2xf32>, tensor<1x4xf32>, tensor<1x6xf32>) {
  %0 = npu.concat %a, %b axis 1 : (!t, !t) -> tensor<1x4xf32>
  %1 = npu.concat %a, %b, %c axis 1 : (!t, !t, !t) -> tensor<1x6xf32>
  %2 = npu.concat %d, %a, %b, %c axis 1 : (!t, !t, !t, !t) -> tensor<1x8xf32>
  %3 = npu.concat %a, %b, %c axis 0 : (!t, !t, !t) -> tensor<3x2xf32>
  return %2, %3, %0, %1 : tensor<1x8xf32>, tensor<3x2xf32>, tensor<1x4xf32>, tensor<1x6xf32>
}

// -----

// CHECK-LABEL: @pads
// CHECK-NEXT: %[[ZEROS:.*]] = npu.pad %arg0 low [3] high [1] value 0.0
// CHECK-NEXT: npu.pad %[[ZEROS]] low [1] high [0] value 5.0
func.func @pads(%x: tensor<4xf32>) -> tensor<9xf32> {
  %0 = npu.pad %x low [1] high [0] value 0.0 : (tensor<4xf32>) -> tensor<5xf32>
  %1 = npu.pad %0 low [2] high [1] value 0.0 : (tensor<5xf32>) -> tensor<8xf32>
  %2 = npu.pad %1 low [1] high [0] value 5.0 : (tensor<8xf32>) -> tensor<9xf32>
  return %2 : tensor<9xf32>
}
