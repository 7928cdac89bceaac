// RUN: npu-opt %s --split-input-file --npu-plan --npu-tile | FileCheck %s

// Of four blocks of 2 weights, the second is zero and the others lack a second
// term: bits 1, 2, 3, 5 and 7. The zero block's products do not count.
// CHECK: isa.matrix {{.*}} depth = 8, skip = 174
// CHECK: macs 6 passes 1.000000e+00
!n = !npu.fixed<si8, 0>
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2], [zero, -1, -2, -3]>
module attributes {npu.target = "units: 2"} {
  func.func @skipped_blocks(%x: tensor<1x1x8x!n>) -> tensor<1x1x1x!n> {
    %w = npu.constant dense<[[[1, 2, 0, 0, 3, 1, 2, 0]]]> : tensor<1x1x8xi16> as tensor<1x1x8x!w>
    %s = npu.constant dense<1.0> : tensor<1xf32>
    %y = npu.matmul %x, %w, %s, %s
        : (tensor<1x1x8x!n>, tensor<1x1x8x!w>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x!n>
    return %y : tensor<1x1x1x!n>
  }
}

// -----

// A filter of more blocks than one mask covers is cut, and accumulates in place (U2).
// CHECK: %[[ROWS:.*]] = isa.buffer accumulator 1
// CHECK: isa.matrix {{.*}} accumulators = %[[ROWS]][0], {{.*}} depth = 1504{{$}}
// CHECK: isa.matrix {{.*}} accumulators = %[[ROWS]][0], {{.*}} first = 1504, depth = 1496, accumulate = true
// CHECK: isa.output accumulators = %[[ROWS]][0]
!n = !npu.fixed<si8, 0>
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
func.func @long_filter(%x: tensor<1x1x3000x!n>) -> tensor<1x1x1x!n> {
  %w = npu.constant dense<1> : tensor<1x1x3000xi8> as tensor<1x1x3000x!w>
  %s = npu.constant dense<1.0> : tensor<1xf32>
  %y = npu.matmul %x, %w, %s, %s
      : (tensor<1x1x3000x!n>, tensor<1x1x3000x!w>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x!n>
  return %y : tensor<1x1x1x!n>
}

// -----

// The tensor between two layers stays on chip, so only the output is stored. The
// second layer is depthwise (U4), and the sum takes its results tile by tile.
// CHECK: isa.output
// CHECK-NOT: isa.store
// CHECK: isa.matrix {{.*}} depthwise = true
// CHECK-NOT: isa.store
// CHECK: isa.vector {{.*}} op = add
// CHECK: isa.store
!n = !npu.fixed<si8, 0>
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
!image = tensor<1x4x4x8x!n>
func.func @on_chip(%x: !image) -> !image {
  %w = npu.constant dense<1> : tensor<8x1x1x8xi8> as tensor<8x1x1x8x!w>
  %d = npu.constant dense<1> : tensor<8x3x3x1xi8> as tensor<8x3x3x1x!w>
  %s = npu.constant dense<1.0> : tensor<8xf32>
  %a = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (!image, tensor<8x1x1x8x!w>, tensor<8xf32>, tensor<8xf32>) -> !image
  %b = npu.conv %a, %d, %s, %s strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1] {groups = 8}
      : (!image, tensor<8x3x3x1x!w>, tensor<8xf32>, tensor<8xf32>) -> !image
  %y = npu.elementwise add %a, %b : (!image, !image) -> !image
  return %y : !image
}
