// How the plans of groups on the vector unit become instructions.
// RUN: npu-opt %s --split-input-file --npu-tile | FileCheck %s

// Tiles of five and three. What passes between the operators is never stored.
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0]
// CHECK-NEXT: %[[T:[0-9]+]] = isa.buffer neuron 60 within [0, 120]
// CHECK-NEXT: isa.load source = %[[X]][0] {{.*}} result = %[[T]][0] {{.*}} extent3 = 20
// CHECK-NEXT: isa.vector a = %[[T]][0] {{.*}} result = %[[T]][20] {{.*}} op = abs, extent3 = 5
// CHECK-NEXT: isa.vector a = %[[T]][20] {{.*}} result = %[[T]][40] {{.*}} op = sqrt, extent3 = 5
// CHECK-NEXT: %[[Y:[0-9]+]] = isa.buffer dram 32
// CHECK-NEXT: isa.store source = %[[T]][40] {{.*}} result = %[[Y]][0] {{.*}} extent3 = 20
// CHECK: isa.load source = %[[X]][20] {{.*}} extent3 = 12
// CHECK: isa.store {{.*}} result = %[[Y]][20] {{.*}} extent3 = 12
func.func @elementwise(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [5]>
                 scratch <begin = 0, end = 120, outer_frame = 0, inner_frame = 60> {
    %a = npu.elementwise abs %x : (tensor<8xf32>) -> tensor<8xf32>
    %b = npu.elementwise sqrt %a : (tensor<8xf32>) -> tensor<8xf32>
    npu.yield %b : tensor<8xf32>
  } : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// Two tiles of two rows. Their windows cover rows -1 to 3 and 3 to 7, of 8 bytes.
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0]
// CHECK: isa.load source = %[[X]][0] {{.*}} extent3 = 32
// CHECK-NEXT: isa.pool {{.*}} kind = max, input_height = 4, input_width = 2, height = 2, width = 2, kernel_height = 3, stride_y = 2, pad_top = 1{{$}}
// CHECK: isa.store {{.*}} result = %[[Y:[0-9]+]][0] {{.*}} extent3 = 16
// CHECK: isa.load source = %[[X]][24] {{.*}} extent3 = 40
// CHECK-NEXT: isa.pool {{.*}} input_height = 5, {{.*}} stride_y = 2{{$}}
// CHECK-NEXT: isa.store {{.*}} result = %[[Y]][16] {{.*}} extent3 = 16
func.func @pool(%x: tensor<1x8x2x1xf32>) -> tensor<1x4x2x1xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [1, 2, 2, 1]>
                 scratch <begin = 0, end = 128, outer_frame = 0, inner_frame = 64> {
    %0 = npu.pool max %x kernel [3, 1] strides [2, 1] dilations [1, 1] pads [1, 0, 0, 0]
        : (tensor<1x8x2x1xf32>) -> tensor<1x4x2x1xf32>
    npu.yield %0 : tensor<1x4x2x1xf32>
  } : tensor<1x4x2x1xf32>
  return %y : tensor<1x4x2x1xf32>
}

// -----

// The result starts as zeros, and the source passes by: three rows, and then two.
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0] <"input0"
// CHECK: isa.host_write %[[I:[0-9]+]][0] <"input1"
// CHECK: isa.load source = %[[I]][0] {{.*}} result = %[[T:[0-9]+]][0] {{.*}} extent3 = 12
// CHECK-NEXT: isa.vector a = f32 0.000000e+00, result = %[[T]][12] {{.*}} extent3 = 6
// CHECK: isa.load source = %[[X]][0] {{.*}} extent3 = 24
// CHECK-NEXT: isa.gather {{.*}} indices = %[[T]][0], result = %[[T]][12] {{.*}} count = 3, inner = 2, rows = 3
// CHECK: isa.load source = %[[X]][24] {{.*}} extent3 = 16
// CHECK-NEXT: isa.gather {{.*}} indices = %[[T]][0], result = %[[T]][12] {{.*}} count = 3, inner = 2, first = 3, rows = 2
// CHECK: isa.store source = %[[T]][12] {{.*}} extent3 = 24
func.func @gather(%x: tensor<1x5x2xf32>, %i: tensor<3xi32>) -> tensor<1x3x2xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [1, 3, 2, 3]>
                 scratch <begin = 0, end = 120, outer_frame = 36, inner_frame = 24> {
    %0 = npu.gather %x, %i : (tensor<1x5x2xf32>, tensor<3xi32>) -> tensor<1x3x2xf32>
    npu.yield %0 : tensor<1x3x2xf32>
  } : tensor<1x3x2xf32>
  return %y : tensor<1x3x2xf32>
}

// -----

// The second tile starts in the lane where the first ended, so that the order of
// the sums does not depend on the tiles (U7).
// CHECK-LABEL: isa.program
// CHECK: isa.reduce {{.*}} f32, count = 10, results = 2, period = 5
// CHECK: isa.store {{.*}} result = %[[Y:[0-9]+]][0] {{.*}} extent3 = 8
// CHECK: isa.reduce {{.*}} f32, count = 10, results = 2, first_lane = 10, period = 5
// CHECK-NEXT: isa.store {{.*}} result = %[[Y]][8] {{.*}} extent3 = 8
func.func @short_rows(%x: tensor<4x5xf32>) -> tensor<4x1xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [2, 5]>
                 scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    %0 = npu.reduce sum %x : (tensor<4x5xf32>) -> tensor<4x1xf32>
    npu.yield %0 : tensor<4x1xf32>
  } : tensor<4x1xf32>
  return %y : tensor<4x1xf32>
}

// -----

// The two short segments share an instruction, and end at bits 1 and 4 (U8). The
// long one is cut where a vector of 32 ends, and carries its result across.
// CHECK-LABEL: isa.program
// CHECK: isa.data {{.*}} = dense<18> : tensor<1xi8>
// CHECK: isa.reduce {{.*}} ends = {{.*}} kind = max, count = 5, results = 2{{$}}
// CHECK: isa.store {{.*}} result = %[[Y:[0-9]+]][0] {{.*}} extent3 = 8
// CHECK: isa.reduce {{.*}} result = %[[CARRY:[0-9]+]][0] f32, kind = max, count = 27, first_lane = 5{{$}}
// CHECK: isa.reduce {{.*}} carry = %[[CARRY]][0] f32, {{.*}} kind = max, count = 13{{$}}
// CHECK-NEXT: isa.store {{.*}} result = %[[Y]][8] {{.*}} extent3 = 4
func.func @segments(%x: tensor<45xf32>) -> tensor<3xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [32]>
                 scratch <begin = 0, end = 288, outer_frame = 4, inner_frame = 140> {
    %0 = npu.segment_reduce max %x [2, 3, 40] : (tensor<45xf32>) -> tensor<3xf32>
    npu.yield %0 : tensor<3xf32>
  } : tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// Of a long table, only the rows that are picked are loaded (I7).
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0]
// CHECK-NOT: isa.load source = %[[X]]
// CHECK: isa.load_rows source = %[[X]][0] {{.*}} count = 3, inner = 8, rows = 500
func.func @embedding(%x: tensor<1x500x8xf32>, %i: tensor<3xi32>) -> tensor<1x3x8xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [1, 3, 8, 1]>
                 scratch <begin = 0, end = 216, outer_frame = 108, inner_frame = 0> {
    %0 = npu.gather %x, %i : (tensor<1x500x8xf32>, tensor<3xi32>) -> tensor<1x3x8xf32>
    npu.yield %0 : tensor<1x3x8xf32>
  } : tensor<1x3x8xf32>
  return %y : tensor<1x3x8xf32>
}

// -----

// Every other element would take a burst each, so the gaps are loaded too.
// CHECK-LABEL: isa.program
// CHECK: isa.load {{.*}} extent3 = 28{{$}}
// CHECK: isa.vector a = %{{[0-9]+}}[0] f32 strides [0, 0, 0, 8]
func.func @gaps(%x: tensor<8xf32>) -> tensor<4xf32> {
  %odd = npu.slice %x offsets [1] steps [2] : (tensor<8xf32>) -> tensor<4xf32>
  %y = npu.group plan #npu.vector_plan<tile = [4]>
                 scratch <begin = 0, end = 88, outer_frame = 0, inner_frame = 44> {
    %0 = npu.elementwise abs %odd : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %0 : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}
