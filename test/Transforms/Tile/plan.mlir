// RUN: npu-opt %s --split-input-file --npu-plan | FileCheck %s

// Elementwise operators share a group, but not through a view. The tensor between
// the groups stays on chip, and the result does not.
// CHECK-LABEL: @chain
// CHECK-NEXT: %[[G:.*]] = npu.group plan #npu.vector_plan<tile = [64]> scratch <{{.*}}, outer_frame = 0, inner_frame = 512> {
// CHECK-NEXT:   %[[A:.*]] = npu.elementwise abs %arg0 :
// CHECK-NEXT:   %[[B:.*]] = npu.elementwise sqrt %[[A]] {npu.placement = #npu.placement<address = 0>}
// CHECK-NEXT:   npu.yield %[[B]] :
// CHECK-NEXT: }
// CHECK-NEXT: %[[C:.*]] = npu.reshape %[[G]]
// CHECK-NEXT: npu.group plan #npu.vector_plan<tile = [8, 8]>
// CHECK-NEXT:   npu.elementwise exp %[[C]] :
!row = tensor<64xf32>
func.func @chain(%x: !row) -> tensor<8x8xf32> {
  %a = npu.elementwise abs %x : (!row) -> !row
  %b = npu.elementwise sqrt %a : (!row) -> !row
  %c = npu.reshape %b : (!row) -> tensor<8x8xf32>
  %y = npu.elementwise exp %c : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

// An operator moves up into the group that it follows from, and its constant with
// it. A group yields each tensor that is used outside.
// CHECK-LABEL: @interleaved
// CHECK-NEXT: %[[TWO:.*]] = npu.constant
// CHECK-NEXT: %[[FIRST:.*]]:2 = npu.group
// CHECK-NEXT:   %[[A:.*]] = npu.elementwise abs
// CHECK-NEXT:   %[[C:.*]] = npu.elementwise mul %[[A]], %[[TWO]]
// CHECK-NEXT:   npu.yield %[[A]], %[[C]]
// CHECK-NEXT: }
// CHECK-NEXT: %[[SECOND:.*]] = npu.group
// CHECK-NEXT:   npu.elementwise exp
// CHECK: return %[[FIRST]]#0, %[[SECOND]], %[[FIRST]]#1
!row = tensor<64xf32>
func.func @interleaved(%x: !row) -> (!row, !row, !row) {
  %a = npu.elementwise abs %x : (!row) -> !row
  %b = npu.elementwise exp %x : (!row) -> !row
  %two = npu.constant dense<2.0> : !row
  %c = npu.elementwise mul %a, %two : (!row, !row) -> !row
  return %a, %b, %c : !row, !row, !row
}

// -----

// All weights fit on chip, so the least traffic is one slab that keeps them.
// CHECK-LABEL: @weights_fit
// CHECK: #npu.product_plan<{{.*}} slab_groups = 2, {{.*}} slice_channels = 0, keep_weights = true>
!n = !npu.fixed<si8, 0>
!w = !npu.power<4, 0, nearest, [zero, 0, 1, 2, 3, 4, 5, 6]>
!rows = tensor<1x2048x64x!n>
func.func @weights_fit(%x: !rows) -> !rows {
  %w = npu.constant dense<1> : tensor<1x64x64xi8> as tensor<1x64x64x!w>
  %s = npu.constant dense<1.0> : tensor<64xf32>
  %y = npu.matmul %x, %w, %s, %s : (!rows, tensor<1x64x64x!w>, tensor<64xf32>, tensor<64xf32>) -> !rows
  return %y : !rows
}

// -----

// Two of each frame must fit in 1,024 bytes, so of the halvings of 1,024 channels
// the first that does is 256.
// CHECK-LABEL: @input_does_not_fit
// CHECK: slice_channels = 256, keep_weights = false> scratch <begin = 0, end = 1024, outer_frame = 256, inner_frame = 32>
!n = !npu.fixed<si8, 0>
!w = !npu.power<4, 0, nearest, [zero, 0, 1, 2, 3, 4, 5, 6]>
module attributes {npu.target = #npu.target<neuron_buffer = 1024>} {
  func.func @input_does_not_fit(%x: tensor<1x1x1024x!n>) -> tensor<1x1x32x!n> {
    %w = npu.constant dense<1> : tensor<1x32x1024xi8> as tensor<1x32x1024x!w>
    %s = npu.constant dense<1.0> : tensor<32xf32>
    %y = npu.matmul %x, %w, %s, %s
        : (tensor<1x1x1024x!n>, tensor<1x32x1024x!w>, tensor<32xf32>, tensor<32xf32>) -> tensor<1x1x32x!n>
    return %y : tensor<1x1x32x!n>
  }
}
