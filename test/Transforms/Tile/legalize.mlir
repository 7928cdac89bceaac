// RUN: npu-opt %s --split-input-file --npu-legalize | FileCheck %s

// Parts are computed into their places, but no tensor can be in two.
// CHECK-LABEL: @twice
// CHECK-NEXT: %[[X:.*]] = npu.elementwise abs
// CHECK-NEXT: %[[C:.*]] = npu.elementwise copy %[[X]]
// CHECK-NEXT: npu.concat %[[X]], %[[C]]
func.func @twice(%in: tensor<4xf32>) -> tensor<8xf32> {
  %x = npu.elementwise abs %in : (tensor<4xf32>) -> tensor<4xf32>
  %y = npu.concat %x, %x axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// Whole rows can be reshaped where they lie; columns must be gathered first.
// CHECK-LABEL: @reshaped_slices
// CHECK-NEXT: %[[ROWS:.*]] = npu.slice
// CHECK-NEXT: %[[COLUMNS:.*]] = npu.slice
// CHECK-NEXT: %[[C:.*]] = npu.elementwise copy %[[COLUMNS]]
// CHECK-NEXT: npu.reshape %[[ROWS]]
// CHECK-NEXT: npu.reshape %[[C]]
func.func @reshaped_slices(%x: tensor<4x4xf32>) -> tensor<8xf32> {
  %rows = npu.slice %x offsets [1, 0] steps [1, 1] : (tensor<4x4xf32>) -> tensor<2x4xf32>
  %columns = npu.slice %x offsets [0, 1] steps [1, 1] : (tensor<4x4xf32>) -> tensor<4x2xf32>
  %a = npu.reshape %rows : (tensor<2x4xf32>) -> tensor<8xf32>
  %b = npu.reshape %columns : (tensor<4x2xf32>) -> tensor<8xf32>
  %y = npu.elementwise add %a, %b : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: @pad
// CHECK-NEXT: %[[V:.*]] = npu.constant dense<5.0
// CHECK-NEXT: %[[LOW:.*]] = npu.elementwise copy %[[V]] {{.*}} -> tensor<2xf32>
// CHECK-NEXT: %[[X:.*]] = npu.elementwise copy %arg0
// CHECK-NEXT: npu.concat %[[LOW]], %[[X]]
func.func @pad(%x: tensor<4xf32>) -> tensor<6xf32> {
  %y = npu.pad %x low [2] high [0] value 5.0 : (tensor<4xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// CHECK-LABEL: @input_is_output
// CHECK-NEXT: %[[C:.*]] = npu.elementwise copy %arg0
// CHECK-NEXT: return %[[C]]
func.func @input_is_output(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// Axes that stay neighbours are joined in both transposes, in one run.
// CHECK-LABEL: @two_transposes
// CHECK: npu.transpose %{{.*}} [1, 0] : (tensor<2x12xf32>) -> tensor<12x2xf32>
// CHECK: npu.transpose %{{.*}} [1, 0] : (tensor<3x8xf32>) -> tensor<8x3xf32>
func.func @two_transposes(%x: tensor<2x3x4xf32>) -> tensor<24xf32> {
  %a = npu.transpose %x [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %b = npu.transpose %a [1, 2, 0] : (tensor<3x4x2xf32>) -> tensor<4x2x3xf32>
  %y = npu.reshape %b : (tensor<4x2x3xf32>) -> tensor<24xf32>
  return %y : tensor<24xf32>
}

// -----

// A part of an input that is read again and again is loaded once.
!rows = tensor<1x4x8xf32>
// CHECK-LABEL: @read_again
// CHECK: %[[PART:.*]] = npu.slice %arg0
// CHECK-NEXT: %[[C:.*]] = npu.elementwise copy %[[PART]]
// CHECK-NEXT: npu.gather %[[C]]
// CHECK-NEXT: npu.gather %[[C]]
func.func @read_again(%x: tensor<1x9x8xf32>) -> (!rows, !rows) {
  %i = npu.constant dense<[0, 0, 1, 2]> : tensor<4xi32>
  %j = npu.constant dense<[1, 2, 3, 3]> : tensor<4xi32>
  %part = npu.slice %x offsets [0, 2, 0] steps [1, 1, 1] : (tensor<1x9x8xf32>) -> !rows
  %a = npu.gather %part, %i : (!rows, tensor<4xi32>) -> !rows
  %b = npu.gather %part, %j : (!rows, tensor<4xi32>) -> !rows
  return %a, %b : !rows, !rows
}

// -----

// A reshaped part is copied into its place before the next is computed.
// CHECK-LABEL: @reshaped_parts
// CHECK-NEXT: npu.elementwise abs
// CHECK-NEXT: npu.reshape
// CHECK-NEXT: npu.elementwise copy
// CHECK-NEXT: npu.elementwise exp
func.func @reshaped_parts(%x: tensor<2x2xf32>, %y: tensor<4xf32>) -> tensor<8xf32> {
  %0 = npu.elementwise abs %x : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = npu.reshape %0 : (tensor<2x2xf32>) -> tensor<4xf32>
  %2 = npu.elementwise exp %y : (tensor<4xf32>) -> tensor<4xf32>
  %3 = npu.concat %1, %2 axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %3 : tensor<8xf32>
}

// -----

// Each element of these parts would be stored in a burst of its own.
// CHECK-LABEL: @interleaved_output
// CHECK: %[[JOINED:.*]] = npu.concat
// CHECK-NEXT: %[[Y:.*]] = npu.elementwise copy %[[JOINED]]
// CHECK-NEXT: return %[[Y]]
func.func @interleaved_output(%x: tensor<64x1xf32>) -> tensor<64x2xf32> {
  %a = npu.elementwise abs %x : (tensor<64x1xf32>) -> tensor<64x1xf32>
  %b = npu.elementwise exp %x : (tensor<64x1xf32>) -> tensor<64x1xf32>
  %y = npu.concat %a, %b axis 1 : (tensor<64x1xf32>, tensor<64x1xf32>) -> tensor<64x2xf32>
  return %y : tensor<64x2xf32>
}
