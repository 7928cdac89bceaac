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

// -----

// Each term with its own scale sums into its own rows, and the output stage adds them (U5).
// It also does the look-up (U9).
// CHECK: %[[ROWS:.*]] = isa.buffer accumulator 2
// CHECK: isa.matrix {{.*}} power<3, 2, 1, {{.*}} accumulators = %[[ROWS]][0],
// CHECK: isa.matrix {{.*}} power<3, 2, 1, {{.*}} accumulators = %[[ROWS]][1],
// CHECK: isa.load {{.*}}[4096] {{.*}} extent3 = 516
// CHECK: isa.output {{.*}} extra_sets = 1, set_pitch = 1, function = 1
// CHECK-NOT: isa.vector
// CHECK: passes 2.000000e+00
!n = !npu.fixed<si8, 0>
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2], [zero, 0, 1, 2]>
func.func @term_scales(%x: tensor<1x1x8x!n>) -> tensor<1x1x4x!n> {
  %w = npu.constant dense<0x0201> : tensor<1x4x8xi16> as tensor<1x4x8x!w>
  %s = npu.constant dense<1.0> : tensor<2x4xf32>
  %b = npu.constant dense<1.0> : tensor<4xf32>
  %y = npu.matmul %x, %w, %s, %b
      : (tensor<1x1x8x!n>, tensor<1x4x8x!w>, tensor<2x4xf32>, tensor<4xf32>) -> tensor<1x1x4xf32>
  %z = npu.lookup %y <point = 0, first = -1, slopes = [0.5, 1.0], intercepts = [0.0, 0.0]>
      : (tensor<1x1x4xf32>) -> tensor<1x1x4x!n>
  return %z : tensor<1x1x4x!n>
}

// -----

// Three terms with one table and one scale lie side by side, and take one pass (U10).
// CHECK: isa.matrix {{.*}} power<3, 2, 3, {{.*}} side_by_side = true, padding = 254
// CHECK: passes 1.000000e+00
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2], [zero, 0, 1, 2], [zero, 0, 1, 2]>
!image = tensor<1x4x4x8x!npu.fixed<si8, 1>>
func.func @side_by_side(%x: !image) -> !image {
  %w = npu.constant dense<0x010203> : tensor<8x3x3x1xi32> as tensor<8x3x3x1x!w>
  %s = npu.constant dense<1.0> : tensor<8xf32>
  %y = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1]
      {groups = 8, padding = -1.0 : f32}
      : (!image, tensor<8x3x3x1x!w>, tensor<8xf32>, tensor<8xf32>) -> !image
  return %y : !image
}

// -----

// Sixteen filters would use half the lanes, so two positions are folded into one, whose
// kernel is a column wider.
// CHECK: isa.matrix {{.*}} kernel_height = 3, kernel_width = 4, stride_x = 2, {{.*}} lanes = 32, depth = 192
// CHECK: macs 2359296 passes 1.000000e+00
!w = !npu.power<3, 0, nearest, [zero, 0, 1, 2]>
!image = tensor<1x32x32x16x!npu.fixed<si8, 0>>
func.func @folded(%x: !image) -> !image {
  %w = npu.constant dense<1> : tensor<16x3x3x16xi8> as tensor<16x3x3x16x!w>
  %s = npu.constant dense<1.0> : tensor<16xf32>
  %y = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1]
      : (!image, tensor<16x3x3x16x!w>, tensor<16xf32>, tensor<16xf32>) -> !image
  return %y : !image
}

// -----

// A block of zeros is larger than an instruction here, so it is neither loaded nor run.
// CHECK: isa.load {{.*}} extent3 = 264
// CHECK: isa.matrix {{.*}} depth = 256{{$}}
// CHECK: isa.matrix {{.*}} weights = %{{[0-9]+}}[128] {{.*}} first = 512, depth = 256, accumulate = true
!n = !npu.fixed<si8, 0>
!w = !npu.power<4, 0, nearest, [zero, 0, 1, 2, 3, 4, 5, 6]>
module attributes {npu.target = "units: 256"} {
  func.func @dropped_blocks(%x: tensor<1x1x768x!n>) -> tensor<1x1x1x!n> {
    %w = npu.constant dense<"0x010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101">
        : tensor<1x1x768xi8> as tensor<1x1x768x!w>
    %s = npu.constant dense<1.0> : tensor<1xf32>
    %y = npu.matmul %x, %w, %s, %s
        : (tensor<1x1x768x!n>, tensor<1x1x768x!w>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x!n>
    return %y : tensor<1x1x1x!n>
  }
}
