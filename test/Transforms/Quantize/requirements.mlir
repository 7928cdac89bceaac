// A calibration sample that breaks one of the model's own checks is named.
// RUN: %python -c "import numpy; numpy.savez('%t.npz', input0=[[0], [1], [2], [1]])"
// RUN: not npu-opt %s --npu-quantize=calib=%t.npz 2>&1 | FileCheck %s
// RUN: npu-opt %s --npu-quantize=calib=random

// CHECK: error: {{.*}}.npz: sample 2: node 'pick': an index is past the table
!i = tensor<1xi32>
!x = tensor<1x1x2xf32>
func.func @f(%index: !i) -> !x {
  %rows = npu.constant dense<2> : !i
  %ok = npu.elementwise less %index, %rows : (!i, !i) -> !i
  %safe = npu.require %index if %ok else "an index is past the table" : (!i, !i) -> !i loc("pick")
  %table = npu.constant dense<[[[0.5, 1.], [-1., 2.]]]> : tensor<1x2x2xf32>
  %x = npu.gather %table, %safe : (tensor<1x2x2xf32>, !i) -> !x
  %w = npu.constant dense<1.> : tensor<1x2x2xf32>
  %s = npu.constant dense<1.> : tensor<2xf32>
  %y = npu.matmul %x, %w, %s, %s : (!x, tensor<1x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> !x
  return %y : !x
}
