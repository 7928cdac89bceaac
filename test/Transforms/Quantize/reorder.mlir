// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.arange(1.0, 17).reshape(16, 1))"
// RUN: npu-opt %s --npu-set-target=set=units=4,lanes=4 --npu-calibrate=calib=%t.npy --npu-reorder \
// RUN:   | FileCheck %s
// RUN: npu-opt %s --npu-calibrate=calib=%t.npy --npu-reorder | FileCheck %s --check-prefix=ONE-BLOCK

// The hidden channels are alike, and the last layer weighs them 1, 5, 2, 4 and 3.
// CHECK: npu.matmul {{.*}}npu.channel_order = array<i64: 1, 3, 4, 2, 0>
// CHECK: npu.constant dense<{{\[\[\[}}5.0{{[0e+]*}}, 4.0{{[0e+]*}}, 3.0{{[0e+]*}}, 2.0{{[0e+]*}}, 1.0{{[0e+]*}}]]]>
// CHECK: npu.matmul
// CHECK-NOT: npu.channel_order

// ONE-BLOCK-NOT: npu.channel_order
!x = tensor<1x1x1xf32>
!w = tensor<1x5x1xf32>
!h = tensor<1x1x5xf32>
!s = tensor<5xf32>
!t = tensor<1xf32>
func.func @f(%x: !x) -> !x {
  %w = npu.constant dense<1.> : !w
  %s = npu.constant dense<1.> : !s
  %h = npu.matmul %x, %w, %s, %s : (!x, !w, !s, !s) -> !h
  %v = npu.constant dense<[[[1., 5., 2., 4., 3.]]]> : !h
  %t = npu.constant dense<1.> : !t
  %y = npu.matmul %h, %v, %t, %t : (!h, !h, !t, !t) -> !x
  return %y : !x
}
