// RUN: npu-opt %s --split-input-file --npu-combine-elementwise | FileCheck %s

// CHECK-LABEL: @bounds
// CHECK-NEXT: npu.elementwise tanh %arg0 clamp [0.000000e+00, 5.000000e-01]
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @bounds(%x: !t) -> !t {
  %low = npu.constant dense<0.0> : !c
  %high = npu.constant dense<0.5> : !c
  %0 = npu.elementwise tanh %x : (!t) -> !t
  %1 = npu.elementwise max %low, %0 : (!c, !t) -> !t
  %2 = npu.elementwise min %1, %high : (!t, !c) -> !t
  return %2 : !t
}

// -----

// ((x - 3) / 4) * 2
// CHECK-LABEL: @affine
// CHECK-NEXT: %[[A:.*]] = npu.constant dense<5.000000e-01>
// CHECK-NEXT: %[[B:.*]] = npu.constant dense<-1.500000e+00>
// CHECK-NEXT: npu.elementwise mul_add %arg0, %[[A]], %[[B]]
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @affine(%x: !t) -> !t {
  %three = npu.constant dense<3.0> : !c
  %four = npu.constant dense<4.0> : !c
  %two = npu.constant dense<2.0> : !c
  %0 = npu.elementwise sub %x, %three : (!t, !c) -> !t
  %1 = npu.elementwise div %0, %four : (!t, !c) -> !t
  %2 = npu.elementwise mul %1, %two : (!t, !c) -> !t
  return %2 : !t
}

// -----

// Merged, these factors would be infinite.
// CHECK-LABEL: @overflow
// CHECK-NEXT: npu.constant
// CHECK-NEXT: npu.elementwise mul
// CHECK-NEXT: npu.elementwise mul
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @overflow(%x: !t) -> !t {
  %big = npu.constant dense<1.0e30> : !c
  %0 = npu.elementwise mul %x, %big : (!t, !c) -> !t
  %1 = npu.elementwise mul %0, %big : (!t, !c) -> !t
  return %1 : !t
}

// -----

// CHECK-LABEL: @fuse
// CHECK-NEXT: npu.elementwise mul_add %arg0, %arg1, %arg0
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @fuse(%x: !t, %y: !t) -> !t {
  %0 = npu.elementwise mul %x, %y : (!t, !t) -> !t
  %1 = npu.elementwise add %x, %0 : (!t, !t) -> !t
  return %1 : !t
}

// -----

// 49 * (1 / 49) is just under 1.
// CHECK-LABEL: @before_rounding
// CHECK-NEXT: npu.constant
// CHECK-NEXT: npu.elementwise div
// CHECK-NEXT: npu.elementwise mul %
// CHECK-NEXT: npu.elementwise add
// CHECK-NEXT: npu.elementwise floor
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @before_rounding(%x: !t) -> !t {
  %c = npu.constant dense<49.0> : !c
  %0 = npu.elementwise div %x, %c : (!t, !c) -> !t
  %1 = npu.elementwise mul %0, %x : (!t, !t) -> !t
  %2 = npu.elementwise add %1, %x : (!t, !t) -> !t
  %3 = npu.elementwise floor %2 : (!t) -> !t
  return %3 : !t
}

// -----

// CHECK-LABEL: @zero_point
// CHECK-NEXT: npu.elementwise round %arg0 clamp [-1.000000e+01, 2.450000e+02]
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
!i = tensor<4xi32>
func.func @zero_point(%x: !t) -> !t {
  %zero = npu.constant dense<10.0> : !c
  %low = npu.constant dense<0.0> : !c
  %high = npu.constant dense<255.0> : !c
  %0 = npu.elementwise round %x : (!t) -> !t
  %1 = npu.elementwise add %0, %zero : (!t, !c) -> !t
  %2 = npu.elementwise max %1, %low : (!t, !c) -> !t
  %3 = npu.elementwise min %2, %high : (!t, !c) -> !t
  %q = npu.elementwise copy %3 : (!t) -> !i
  %4 = npu.elementwise copy %q : (!i) -> !t
  %5 = npu.elementwise sub %4, %zero : (!t, !c) -> !t
  return %5 : !t
}

// -----

// The addition replaces the subtraction, and must still not fuse before the rounding.
// Dividing by a power of two is exact, so that does become a product.
// CHECK-LABEL: @rewritten_before_rounding
// CHECK-NEXT: %[[QUARTER:.*]] = npu.constant {npu.layer = "scale"} dense<2.500000e-01>
// CHECK-NEXT: %[[SCALED:.*]] = npu.elementwise mul %arg0, %[[QUARTER]] {npu.layer = "scale"}
// CHECK-NEXT: %[[TERM:.*]] = npu.constant {npu.layer = "shift"} dense<-4.000000e+00>
// CHECK-NEXT: npu.elementwise add %[[SCALED]], %[[TERM]] {npu.layer = "shift"}
// CHECK-NEXT: npu.elementwise floor
// CHECK-NEXT: return
!t = tensor<4xf32>
!c = tensor<1xf32>
func.func @rewritten_before_rounding(%x: !t) -> !t {
  %c = npu.constant dense<4.0> : !c
  %0 = npu.elementwise div %x, %c {npu.layer = "scale"} : (!t, !c) -> !t
  %1 = npu.elementwise copy %0 : (!t) -> !t
  %2 = npu.elementwise sub %1, %c {npu.layer = "shift"} : (!t, !c) -> !t
  %3 = npu.elementwise floor %2 : (!t) -> !t
  return %3 : !t
}

// -----

// A root that is broadcast is inverted once. Any other divisor might have no inverse.
// CHECK-LABEL: @normalize
// CHECK: %[[ROOT:.*]] = npu.elementwise sqrt
// CHECK: %[[INVERSE:.*]] = npu.elementwise div %{{.*}}, %[[ROOT]] {{.*}} -> tensor<4x1xf32>
// CHECK: npu.elementwise mul %arg0, %[[INVERSE]]
// CHECK: npu.elementwise div %arg0, %arg1
func.func @normalize(%x: tensor<4x8xf32>, %v: tensor<4x1xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %root = npu.elementwise sqrt %v : (tensor<4x1xf32>) -> tensor<4x1xf32>
  %y = npu.elementwise div %x, %root : (tensor<4x8xf32>, tensor<4x1xf32>) -> tensor<4x8xf32>
  %z = npu.elementwise div %x, %v : (tensor<4x8xf32>, tensor<4x1xf32>) -> tensor<4x8xf32>
  return %y, %z : tensor<4x8xf32>, tensor<4x8xf32>
}
