// RUN: npu-opt %s --split-input-file --npu-check-program-size --verify-diagnostics | FileCheck %s

// As floats these would not fit, but at 3 bits an element they just would.
// CHECK-LABEL: @fits
// CHECK-NEXT: npu.elementwise abs
module attributes {npu.target = #npu.target<dram_size = 768>} {
  func.func @fits(%x: tensor<1024xf32>) -> tensor<1024xf32> {
    %y = npu.elementwise abs %x : (tensor<1024xf32>) -> tensor<1024xf32>
    return %y : tensor<1024xf32>
  }
}

// -----

// expected-error@below {{the inputs, outputs and weights need over 768 bytes in any format, but the dram_size is 767}}
module attributes {npu.target = #npu.target<dram_size = 767>} {
  func.func @too_large(%x: tensor<1024xf32>) -> tensor<1024xf32> {
    %y = npu.elementwise abs %x : (tensor<1024xf32>) -> tensor<1024xf32>
    return %y : tensor<1024xf32>
  }
}
