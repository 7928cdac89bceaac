// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.random.default_rng(0).normal(size=(16, 512, 2)))"
// RUN: npu-opt %s --npu-calibrate=calib=%t.npy --npu-assign-formats="calib=%t.npy activations=fixed8" -o %t.mlir
// RUN: FileCheck %s --check-prefix=ASSIGN < %t.mlir
// RUN: npu-opt %t.mlir --npu-fit=calib=%t.npy | FileCheck %s --check-prefix=FIT

// A negative gain is refused.
// RUN: sed 's/calib.rescaling = array<f32: /&-/' %t.mlir | not npu-opt --npu-fit=calib=%t.npy 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EDITED

// A SiLU becomes a table, and its result fills an unsigned format.
// ASSIGN:      npu.elementwise mul_add
// ASSIGN-SAME: calib.format = !npu.fixed<ui8, 0>
// ASSIGN-SAME: calib.rescaling = array<f32:
// ASSIGN-SAME: calib.table = #npu.function<point = 3, first = -32,

// FIT:      %[[H:.*]] = npu.matmul {{.*}} -> tensor<1x512x2xf32>
// FIT-NEXT: npu.lookup %[[H]] <point = 3, first = -32, slopes = [0.0{{.*}}npu.stored_as{{.*}} -> tensor<1x512x2x!npu.fixed<ui8, 0>>
// FIT-NOT:  npu.elementwise

// EDITED: error: expected the attributes that --npu-assign-formats gives this model
!x = tensor<1x512x2xf32>
!w = tensor<1x2x2xf32>
!s = tensor<2xf32>
func.func @f(%x: !x) -> !x {
  %s = npu.constant dense<1.> : !s
  %b = npu.constant dense<0.> : !s
  %w = npu.constant dense<[[[1., 0.5], [-0.5, 1.]]]> : !w
  %h = npu.matmul %x, %w, %s, %b : (!x, !w, !s, !s) -> !x
  %t = npu.elementwise tanh %h : (!x) -> !x
  %a = npu.elementwise mul_add %h, %t, %h : (!x, !x, !x) -> !x
  %y = npu.matmul %a, %w, %s, %b : (!x, !w, !s, !s) -> !x
  return %y : !x
}
