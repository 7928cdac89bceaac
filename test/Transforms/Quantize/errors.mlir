// RUN: npu-opt %s --split-input-file --npu-quantize=calib=random --verify-diagnostics

!x = tensor<1x2x2xf32>
!y = tensor<1x2x2x!npu.fixed<si8, 2>>
// expected-error @+1 {{layer 'matmul' has float operands, but not a float result}}
module {
  func.func @f(%x: !x) -> !y {
    %s = npu.constant dense<1.> : tensor<2xf32>
    %y = npu.matmul %x, %x, %s, %s : (!x, !x, tensor<2xf32>, tensor<2xf32>) -> !y
    return %y : !y
  }
}

// -----

!x = tensor<1x2x2xf32>
// expected-error @+1 {{layer 'matmul' has a scale or a bias that is not constant}}
module {
  func.func @f(%x: !x, %s: tensor<2xf32>) -> !x {
    %y = npu.matmul %x, %x, %s, %s : (!x, !x, tensor<2xf32>, tensor<2xf32>) -> !x
    return %y : !x
  }
}
