// RUN: npu-opt %s --split-input-file --npu-combine-elementwise | FileCheck %s

// Of two SiLUs, only the one that a product reads may lose its tiny values.
// CHECK-LABEL: @silu
// CHECK: %[[HALF:.*]] = npu.constant dense<5.000000e-01>
// CHECK-NEXT: %[[U:.*]] = npu.elementwise mul %arg0, %[[HALF]]
// CHECK-NEXT: %[[T:.*]] = npu.elementwise tanh %[[U]]
// CHECK-NEXT: %[[S:.*]] = npu.elementwise mul_add %[[U]], %[[T]], %[[U]]
// CHECK-NEXT: npu.matmul %[[S]]
// CHECK-NEXT: npu.elementwise mul
// CHECK-NEXT: npu.elementwise exp
// CHECK-NEXT: npu.elementwise add
// CHECK-NEXT: npu.elementwise div
// CHECK-NEXT: npu.elementwise mul
// CHECK-NEXT: return
!t = tensor<1x2x2xf32>
!c = tensor<1x1x1xf32>
func.func @silu(%x: !t, %w: !t) -> !t {
  %one = npu.constant dense<1.0> : !c
  %minus = npu.constant dense<-1.0> : !c
  %ones = npu.constant dense<1.0> : tensor<2xf32>
  %0 = npu.elementwise mul %x, %minus : (!t, !c) -> !t
  %1 = npu.elementwise exp %0 : (!t) -> !t
  %2 = npu.elementwise add %1, %one : (!t, !c) -> !t
  %3 = npu.elementwise div %one, %2 : (!c, !t) -> !t
  %4 = npu.elementwise mul %x, %3 : (!t, !t) -> !t
  %y = npu.matmul %4, %w, %ones, %ones : (!t, !t, tensor<2xf32>, tensor<2xf32>) -> !t
  %5 = npu.elementwise mul %y, %minus : (!t, !c) -> !t
  %6 = npu.elementwise exp %5 : (!t) -> !t
  %7 = npu.elementwise add %6, %one : (!t, !c) -> !t
  %8 = npu.elementwise div %one, %7 : (!c, !t) -> !t
  %9 = npu.elementwise mul %y, %8 : (!t, !t) -> !t
  return %9 : !t
}

// -----

// CHECK-LABEL: @gelu
// CHECK: %[[U:.*]] = npu.elementwise mul %arg0
// CHECK-NEXT: %[[E:.*]] = npu.elementwise erf %[[U]]
// CHECK-NEXT: %[[S:.*]] = npu.elementwise mul_add %[[U]], %[[E]], %[[U]]
// CHECK-NEXT: %[[FACTOR:.*]] = npu.constant dense<0.7071
// CHECK-NEXT: npu.elementwise mul %[[S]], %[[FACTOR]]
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @gelu(%x: !t) -> !t {
  %root = npu.constant dense<0.70710678> : !c
  %half = npu.constant dense<0.5> : !c
  %0 = npu.elementwise mul %x, %root : (!t, !c) -> !t
  %1 = npu.elementwise erf %0 : (!t) -> !t
  %2 = npu.elementwise mul %1, %half : (!t, !c) -> !t
  %3 = npu.elementwise add %2, %half : (!t, !c) -> !t
  %4 = npu.elementwise mul %x, %3 : (!t, !t) -> !t
  return %4 : !t
}
