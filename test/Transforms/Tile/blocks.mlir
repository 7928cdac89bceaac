// How a product's plan becomes data blocks, halos and weight blocks. The plans
// are written out, so that these cases do not depend on the planner.
// RUN: npu-opt %s --split-input-file --npu-tile | FileCheck %s

// Six rows of 8 bytes, in data blocks of two. Each block loads its own rows and a
// halo of one above and below: rows 0 to 2, 1 to 4, and 3 to 5. Only the first
// has padding on top. The weights are kept, so they are loaded once.
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0]
// CHECK: isa.load source = %[[X]][0] {{.*}} extent3 = 24{{$}}
// CHECK: %[[W:[0-9]+]] = isa.buffer weight 34
// CHECK: isa.matrix {{.*}} weights = %[[W]][0] {{.*}} input_height = 3, input_width = 4, height = 2, width = 4, kernel_height = 3, kernel_width = 3, pad_top = 1, pad_left = 1, channels = 2, lanes = 2, depth = 18{{$}}
// CHECK: isa.store {{.*}} result = %[[Y:[0-9]+]][0] {{.*}} extent3 = 16{{$}}
// CHECK: isa.load source = %[[X]][8] {{.*}} extent3 = 32{{$}}
// CHECK-NOT: isa.load
// CHECK: isa.matrix {{.*}} weights = %[[W]][0] {{.*}} input_height = 4, {{.*}} kernel_width = 3, pad_left = 1,
// CHECK: isa.store {{.*}} result = %[[Y]][16] {{.*}} extent3 = 16{{$}}
// CHECK: isa.load source = %[[X]][24] {{.*}} extent3 = 24{{$}}
// CHECK-NOT: isa.load
// CHECK: isa.matrix {{.*}} weights = %[[W]][0] {{.*}} input_height = 3, {{.*}} kernel_width = 3, pad_left = 1,
// CHECK: isa.store {{.*}} result = %[[Y]][32] {{.*}} extent3 = 16{{$}}
// CHECK-NEXT: isa.host_read %[[Y]][0]
!n = !npu.fixed<si8, 0>
!w = !npu.power<4, 0, nearest, [zero, 0, 1, 2, 3, 4, 5, 6]>
!image = tensor<1x6x4x2x!n>
func.func @halos(%x: !image) -> !image {
  %w = npu.constant dense<1> : tensor<2x3x3x2xi8> as tensor<2x3x3x2x!w>
  %s = npu.constant dense<1.0> : tensor<2xf32>
  %y = npu.group plan #npu.product_plan<rows = 2, columns = 4, slab_groups = 1, chunk_groups = 1,
                                        slice_channels = 0, keep_weights = true>
                 scratch <begin = 0, end = 96, outer_frame = 32, inner_frame = 16> {
    %0 = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [1, 1, 1, 1]
        : (!image, tensor<2x3x3x2x!w>, tensor<2xf32>, tensor<2xf32>) -> !image
    npu.yield %0 : !image
  } : !image
  return %y : !image
}

// -----

// Four positions with a stride of 2, in data blocks of three and one. They read
// columns 0 to 6 and 6 to 8. The weights are not kept, so each block loads them.
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0]
// CHECK: isa.load source = %[[X]][0] {{.*}} extent3 = 14{{$}}
// CHECK: isa.data %[[POOL:[0-9]+]][0]
// CHECK: isa.load source = %[[POOL]][0] {{.*}} extent3 = 11{{$}}
// CHECK: isa.buffer accumulator 3
// CHECK: isa.matrix {{.*}} input_width = 7, width = 3, kernel_width = 3, stride_x = 2, channels = 2, depth = 6{{$}}
// CHECK: isa.store {{.*}} result = %[[Y:[0-9]+]][0] {{.*}} extent3 = 3{{$}}
// CHECK: isa.load source = %[[X]][12] {{.*}} extent3 = 6{{$}}
// CHECK: isa.load source = %[[POOL]][0] {{.*}} extent3 = 11{{$}}
// CHECK: isa.buffer accumulator 1
// CHECK: isa.matrix {{.*}} input_width = 3, kernel_width = 3, channels = 2, depth = 6{{$}}
// CHECK: isa.store {{.*}} result = %[[Y]][3]
!n = !npu.fixed<si8, 0>
!w = !npu.power<4, 0, nearest, [zero, 0, 1, 2, 3, 4, 5, 6]>
func.func @strided_columns(%x: tensor<1x1x9x2x!n>) -> tensor<1x1x4x1x!n> {
  %w = npu.constant dense<1> : tensor<1x1x3x2xi8> as tensor<1x1x3x2x!w>
  %s = npu.constant dense<1.0> : tensor<1xf32>
  %y = npu.group plan #npu.product_plan<rows = 1, columns = 3, slab_groups = 1, chunk_groups = 1,
                                        slice_channels = 0, keep_weights = false>
                 scratch <begin = 0, end = 64, outer_frame = 16, inner_frame = 4> {
    %0 = npu.conv %x, %w, %s, %s strides [1, 2] dilations [1, 1] pads [0, 0, 0, 0]
        : (tensor<1x1x9x2x!n>, tensor<1x1x3x2x!w>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x4x1x!n>
    npu.yield %0 : tensor<1x1x4x1x!n>
  } : tensor<1x1x4x1x!n>
  return %y : tensor<1x1x4x1x!n>
}

// -----

// Three filters make two channel groups, and eight inputs two slices of two weight
// blocks each. DRAM holds the runs in the order of use, two weights to a byte with
// the first in its low half, and each channel group's scales after its last run:
// CHECK-LABEL: isa.program
// CHECK: isa.data %[[POOL:[0-9]+]][0] = dense<[
//   0x21, 0x43 and 0x17, 0x32 are filters 0 and 1 in the first slice. Then the table.
// CHECK-SAME: 33, 67, 23, 50, -128, 0, 1, 2, 3, 4, 5, 6,
//   Filter 2 in the first slice.
// CHECK-SAME: {{^}} 0, 118,
//   Filters 0 and 1 in the second, and twice a scale of 2.0 and a bias of 0.0.
// CHECK-SAME: {{^}} 101, 0, 84, 0, 0, 0, 0, 64, 0, 0, 0, 0, 0, 0, 0, 64, 0, 0, 0, 0,
//   Filter 2 in the second.
// CHECK-SAME: {{^}} 33, 67, 0, 0, 0, 64, 0, 0, 0, 0]>
//
// The second slice accumulates, and blocks that are all zero are skipped.
// CHECK: isa.load source = %[[POOL]][0] {{.*}} extent3 = 4{{$}}
// CHECK: isa.matrix {{.*}} accumulators = %[[SUMS:[0-9]+]][0], channels = 4, lanes = 2, depth = 4{{$}}
// CHECK: isa.load source = %[[POOL]][12] {{.*}} extent3 = 2{{$}}
// CHECK: isa.matrix {{.*}} accumulators = %[[SUMS]][1], channels = 4, depth = 4, skip = 1{{$}}
// CHECK: isa.load source = %[[POOL]][14] {{.*}} extent3 = 20{{$}}
// CHECK: isa.matrix {{.*}} accumulators = %[[SUMS]][0], {{.*}} depth = 4, accumulate = true, skip = 2{{$}}
// CHECK: isa.output accumulators = %[[SUMS]][0], scales = %{{.*}}[4], result = %[[Y:[0-9]+]][0] {{.*}} lanes = 2{{$}}
// CHECK: isa.load source = %[[POOL]][34] {{.*}} extent3 = 10{{$}}
// CHECK: isa.matrix {{.*}} accumulators = %[[SUMS]][1], {{.*}} depth = 4, accumulate = true{{$}}
// CHECK: isa.output accumulators = %[[SUMS]][1], scales = %{{.*}}[2], result = %[[Y]][2]
!n = !npu.fixed<si8, 0>
!w = !npu.power<4, 0, nearest, [zero, 0, 1, 2, 3, 4, 5, 6]>
module attributes {npu.target = #npu.target<units = 2, lanes = 2, dram_bytes_per_cycle = 2>} {
  func.func @weight_blocks(%x: tensor<1x1x8x!n>) -> tensor<1x1x3x!n> {
    %w = npu.constant dense<[[[1, 2, 3, 4, 5, 6, 0, 0],
                              [7, 1, 2, 3, 4, 5, 0, 0],
                              [0, 0, 6, 7, 1, 2, 3, 4]]]> : tensor<1x3x8xi8> as tensor<1x3x8x!w>
    %s = npu.constant dense<2.0> : tensor<3xf32>
    %b = npu.constant dense<0.0> : tensor<3xf32>
    %y = npu.group plan #npu.product_plan<rows = 1, columns = 1, slab_groups = 2, chunk_groups = 2,
                                          slice_channels = 4, keep_weights = false>
                   scratch <begin = 0, end = 16, outer_frame = 4, inner_frame = 4> {
      %0 = npu.matmul %x, %w, %s, %b
          : (tensor<1x1x8x!n>, tensor<1x3x8x!w>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x1x3x!n>
      npu.yield %0 : tensor<1x1x3x!n>
    } : tensor<1x1x3x!n>
    return %y : tensor<1x1x3x!n>
  }
}
