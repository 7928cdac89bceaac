// RUN: npu-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@below {{needs an #npu.vector_plan and scratch for npu.elementwise}}
  %y = npu.group {
    %a = npu.elementwise abs %x : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %a : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@below {{needs an #npu.vector_plan}}
  %y = npu.group plan #npu.product_plan<rows = 1, columns = 1, slab_groups = 1, chunk_groups = 1, slice_channels = 0, keep_weights = true> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    %a = npu.elementwise abs %x : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %a : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@below {{holds a transfer, which has no plan or scratch}}
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    %a = npu.transfer %x : tensor<4xf32>
    npu.yield %a : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    // expected-error@below {{does not belong in a group}}
    %a = npu.reshape %x : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %a : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    %a = npu.elementwise abs %x : (tensor<4xf32>) -> tensor<4xf32>
    // expected-error@below {{yields a tensor that is not the group's own}}
    npu.yield %x : tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@below {{must end in an npu.yield of its results}}
  %y = npu.group plan #npu.vector_plan<tile = [4]> scratch <begin = 0, end = 96, outer_frame = 0, inner_frame = 48> {
    %a = npu.elementwise abs %x : (tensor<4xf32>) -> tensor<4xf32>
    npu.yield %a, %a : tensor<4xf32>, tensor<4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error@below {{expected slab_groups from 1 to 2^31 - 1, got 0}}
#a = #npu.product_plan<rows = 1, columns = 1, slab_groups = 0, chunk_groups = 1, slice_channels = 0, keep_weights = true>

// -----

// expected-error@below {{expected a tile's size from 1 to 2^31 - 1, got 0}}
#a = #npu.vector_plan<tile = [4, 0]>

// -----

// expected-error@below {{expected end from 8 to 2^31 - 1, got 4}}
#a = #npu.scratch<begin = 8, end = 4, outer_frame = 0, inner_frame = 0>

// -----

// expected-error@below {{expected address from 0 to 2^31 - 1, got -1}}
#a = #npu.placement<address = -1>
