// RUN: npu-opt %s --split-input-file --npu-cancel-transposes | FileCheck %s

// The host transposes the input, and everything up to the transpose follows.
// CHECK-LABEL: @input
// CHECK-SAME: tensor<8x2xf32> {npu.port = #npu.port<"x", float32, [2, 8], [1, 0]>}
// CHECK: npu.constant {{.*}} : tensor<1x2xf32>
// CHECK: npu.slice %{{.*}} offsets [1, 0] steps [2, 1] : (tensor<8x2xf32>) -> tensor<4x2xf32>
// CHECK: npu.pad %{{.*}} low [0, 0] high [1, 0]
// CHECK: npu.concat %{{.*}} axis 1
// CHECK-NEXT: npu.reduce
func.func @input(%x: tensor<2x8xf32> {npu.port = #npu.port<"x", float32, [2, 8], [0, 1]>}) -> tensor<5x1xf32> {
  %c = npu.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %0 = npu.elementwise mul %x, %c : (tensor<2x8xf32>, tensor<2x1xf32>) -> tensor<2x8xf32>
  %1 = npu.slice %0 offsets [0, 1] steps [1, 2] : (tensor<2x8xf32>) -> tensor<2x4xf32>
  %2 = npu.pad %1 low [0, 0] high [0, 1] value 0.0 : (tensor<2x4xf32>) -> tensor<2x5xf32>
  %3 = npu.concat %2, %2 axis 0 : (tensor<2x5xf32>, tensor<2x5xf32>) -> tensor<4x5xf32>
  %4 = npu.transpose %3 [1, 0] : (tensor<4x5xf32>) -> tensor<5x4xf32>
  %5 = npu.reduce sum %4 : (tensor<5x4xf32>) -> tensor<5x1xf32>
  return %5 : tensor<5x1xf32>
}

// -----

// CHECK-LABEL: @output
// CHECK-SAME: -> (tensor<2x3x4xf32> {npu.port = #npu.port<"y", float32, [3, 4, 2], [2, 0, 1]>})
// CHECK-NEXT: return %arg0
func.func @output(%x: tensor<2x3x4xf32>)
    -> (tensor<3x4x2xf32> {npu.port = #npu.port<"y", float32, [3, 4, 2], [0, 1, 2]>}) {
  %0 = npu.transpose %x [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %0 : tensor<3x4x2xf32>
}

// -----

// Two transposes of the whole cost more than one of the other operand.
// CHECK-LABEL: @pair
// CHECK-NEXT: %[[Y:.*]] = npu.transpose %arg1 [1, 0]
// CHECK-NEXT: %[[SUM:.*]] = npu.elementwise add %arg0, %[[Y]]
// CHECK-NEXT: return %[[SUM]]
func.func @pair(%x: tensor<2x3xf32>, %y: tensor<3x2xf32>) -> tensor<2x3xf32> {
  %0 = npu.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = npu.elementwise add %0, %y : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = npu.transpose %1 [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @unit_axes
// CHECK-NEXT: npu.reshape %arg0
func.func @unit_axes(%x: tensor<1x3x1xf32>) -> tensor<3x1x1xf32> {
  %0 = npu.transpose %x [1, 2, 0] : (tensor<1x3x1xf32>) -> tensor<3x1x1xf32>
  return %0 : tensor<3x1x1xf32>
}

// -----

// One transpose of the whole would move fewer elements, but through DRAM.
!whole = tensor<512x500xf32>
!part = tensor<512x256xf32>
!turned = tensor<256x512xf32>
// CHECK-LABEL: @overlapping_pieces
// CHECK-NEXT: npu.slice %arg0
// CHECK-NEXT: npu.slice %arg0
func.func @overlapping_pieces(%x: !whole) -> (!turned, !turned) {
  %0 = npu.slice %x offsets [0, 0] steps [1, 1] : (!whole) -> !part
  %1 = npu.slice %x offsets [0, 244] steps [1, 1] : (!whole) -> !part
  %2 = npu.transpose %0 [1, 0] : (!part) -> !turned
  %3 = npu.transpose %1 [1, 0] : (!part) -> !turned
  return %2, %3 : !turned, !turned
}
