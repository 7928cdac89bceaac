// Groups and placements that parse, but that --npu-tile cannot expand.
// RUN: npu-opt %s --split-input-file --npu-tile --verify-diagnostics

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    %a = npu.elementwise abs %x : (tensor<4xf32>) -> tensor<4xf32>
    // expected-error@below {{cannot share the tiles of its group}}
    %b = npu.transpose %a [0] : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %b : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    // expected-error@below {{has a placement, but constants, ports and messages must be in DRAM}}
    %a = npu.elementwise abs %x {npu.placement = #npu.placement<address = 0>} : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %a : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    // expected-error@below {{has a placement, but no memory of its own}}
    %a = npu.elementwise abs %x {npu.placement = #npu.placement<address = 0>} : (tensor<4xf32>) -> tensor<4xf32>
    %b = npu.elementwise sqrt %a : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %b : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [4, 4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    // expected-error@below {{has an invalid plan: a tile has a size for each axis}}
    %a = npu.elementwise abs %x : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %a : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}
