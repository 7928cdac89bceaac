// RUN: npu-opt %s --split-input-file --npu-check-overflow --verify-diagnostics

!w = !npu.power<3, 0, nearest, [14, 13, 0, zero]>
!x = tensor<1x1x3x!npu.fixed<ui8, 0>>
!y = tensor<1x1x1xf32>
module attributes {npu.target = "accumulator_bits: 24"} {
  func.func @f(%x: !x, %computed: tensor<1x1x3x!w>) -> (!y, !y) {
    %s = npu.constant dense<1.> : tensor<1xf32>
    // 255 * (2^14 + 2^14 + 1) is just under 2^23, whatever the signs.
    %w = npu.constant dense<[[[0, -128, 2]]]> : tensor<1x1x3xi8> as tensor<1x1x3x!w>
    %fits = npu.matmul %x, %w, %s, %s : (!x, tensor<1x1x3x!w>, tensor<1xf32>, tensor<1xf32>) -> !y
    // expected-error @+1 {{layer 'matmul' needs accumulators of 25 bits, and the target's have 24 (N8)}}
    %wraps = npu.matmul %x, %computed, %s, %s : (!x, tensor<1x1x3x!w>, tensor<1xf32>, tensor<1xf32>) -> !y
    return %fits, %wraps : !y, !y
  }
}

// -----

// Negative weights do not cancel positive ones, since inputs have signs too.
!w = !npu.power<3, 0, nearest, [14, 13, 0, zero]>
!x = tensor<1x1x3x!npu.fixed<ui8, 0>>
module attributes {npu.target = "accumulator_bits: 24"} {
  func.func @f(%x: !x) -> tensor<1x1x1xf32> {
    %s = npu.constant dense<1.> : tensor<1xf32>
    %w = npu.constant dense<[[[0, -128, 1]]]> : tensor<1x1x3xi8> as tensor<1x1x3x!w>
    // expected-error @+1 {{needs accumulators of 25 bits}}
    %y = npu.matmul %x, %w, %s, %s : (!x, tensor<1x1x3x!w>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
    return %y : tensor<1x1x1xf32>
  }
}

// -----

func.func @f(%x: tensor<1x1x1xf32>) -> tensor<1x1x1xf32> {
  %s = npu.constant dense<1.> : tensor<1xf32>
  // expected-error @+1 {{multiplies floats, which the matrix unit cannot (N6); quantize the model first}}
  %y = npu.matmul %x, %x, %s, %s
      : (tensor<1x1x1xf32>, tensor<1x1x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  return %y : tensor<1x1x1xf32>
}

// -----

!byte = !npu.fixed<si8, 0>
func.func @main(%x: tensor<1x1x3x!byte>, %w: tensor<1x2x3x!byte>) -> tensor<1x1x2xf32> {
  %s = npu.constant dense<1.0> : tensor<2xf32>
  // expected-error @+1 {{a shift cell needs one power operand and another that is power or fixed (N6)}}
  %0 = npu.matmul %x, %w, %s, %s
      : (tensor<1x1x3x!byte>, tensor<1x2x3x!byte>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x1x2xf32>
  return %0 : tensor<1x1x2xf32>
}
