// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.random.default_rng(0).normal(size=(64, 2)))"
// RUN: npu-opt %s --npu-calibrate=calib=%t.npy --npu-equalize | FileCheck %s
// RUN: npu-opt %s --npu-calibrate=calib=random --npu-equalize | FileCheck %s --check-prefix=FEW

// The hidden layer's second channel is a thousandth of the first, and matters as
// much. Its scale takes a gain of hundreds, which the next weights lose.
// CHECK:      npu.constant {{.*}}dense<[1.{{[0-9]+, [0-9]{3}\.[0-9]+}}]> : tensor<2xf32>
// CHECK:      npu.matmul {{.*}}npu.channel_gains = array<f32: 1.{{[0-9]+, [0-9]{3}\.[0-9]+}}>
// CHECK:      npu.constant {{.*}}dense<{{\[\[\[}}{{[0-9.]+e-01, [1-9]\.[0-9]+}}]]]> : tensor<1x1x2xf32>
// CHECK-NEXT: npu.matmul
// CHECK-NOT:  npu.channel_gains

// FEW-NOT: npu.channel_gains
!x = tensor<1x1x2xf32>
!w = tensor<1x2x2xf32>
!s = tensor<2xf32>
!t = tensor<1xf32>
!y = tensor<1x1x1xf32>
func.func @f(%x: !x) -> !y {
  %s = npu.constant dense<1.> : !s
  %b = npu.constant dense<0.> : !s
  %t = npu.constant dense<1.> : !t
  %w = npu.constant dense<[[[0.9, 0.31], [0.00043, -0.00087]]]> : !w
  %h = npu.matmul %x, %w, %s, %b : (!x, !w, !s, !s) -> !x
  %v = npu.constant dense<[[[0.713, 911.7]]]> : !x
  %y = npu.matmul %h, %v, %t, %t : (!x, !x, !t, !t) -> !y
  return %y : !y
}
