// RUN: npu-opt %s --split-input-file --npu-fold-shuffles | FileCheck %s

!t = tensor<1x32x4xf32>
// CHECK-LABEL: @into_reader
// CHECK: %[[W:.*]] = npu.constant dense<{{...}}1.000000e+00, 3.000000e+00, 2.000000e+00, 4.000000e+00]]]>
// CHECK-NEXT: npu.matmul %arg0, %[[W]]
func.func @into_reader(%x: !t) -> tensor<1x32x1xf32> {
  %one = npu.constant dense<1.0> : tensor<1xf32>
  %w = npu.constant dense<[[[1.0, 2.0, 3.0, 4.0]]]> : tensor<1x1x4xf32>
  %0 = npu.reshape %x : (!t) -> tensor<32x2x2xf32>
  %1 = npu.transpose %0 [0, 2, 1] : (tensor<32x2x2xf32>) -> tensor<32x2x2xf32>
  %2 = npu.reshape %1 : (tensor<32x2x2xf32>) -> !t
  %3 = npu.matmul %2, %w, %one, %one
      : (!t, tensor<1x1x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x1xf32>
  return %3 : tensor<1x32x1xf32>
}

// -----

// A pixel shuffle keeps only the transpose that moves positions.
!t = tensor<1x5x4xf32>
// CHECK-LABEL: @into_producer
// CHECK: %[[W:.*]] = npu.constant dense<{{...}}1.000000e+00], [3.000000e+00], [2.000000e+00], [4.000000e+00]]]>
// CHECK: %[[SCALE:.*]] = npu.constant dense<[5.000000e+00, 7.000000e+00, 6.000000e+00, 8.000000e+00]>
// CHECK: npu.matmul %arg0, %[[W]], %[[SCALE]]
// CHECK: npu.transpose %{{.*}} [1, 0, 2]
func.func @into_producer(%x: tensor<1x5x1xf32>) -> tensor<2x5x2xf32> {
  %w = npu.constant dense<[[[1.0], [2.0], [3.0], [4.0]]]> : tensor<1x4x1xf32>
  %c = npu.constant dense<[5.0, 6.0, 7.0, 8.0]> : tensor<4xf32>
  %0 = npu.matmul %x, %w, %c, %c
      : (tensor<1x5x1xf32>, tensor<1x4x1xf32>, tensor<4xf32>, tensor<4xf32>) -> !t
  %1 = npu.elementwise tanh %0 : (!t) -> !t
  %2 = npu.reshape %1 : (!t) -> tensor<5x2x2xf32>
  %3 = npu.transpose %2 [2, 0, 1] : (tensor<5x2x2xf32>) -> tensor<2x5x2xf32>
  return %3 : tensor<2x5x2xf32>
}

// -----

// Half of a shuffle is two runs. Without weights to reorder, planes are gathered.
!t = tensor<32x16xf32>
// CHECK-LABEL: @sliced
// CHECK-NEXT: %[[A:.*]] = npu.slice %arg0 offsets [0, 4] {{.*}} -> tensor<32x4xf32>
// CHECK-NEXT: %[[B:.*]] = npu.slice %arg0 offsets [0, 12] {{.*}} -> tensor<32x4xf32>
// CHECK-NEXT: npu.concat %[[A]], %[[B]] axis 1
// CHECK-NEXT: npu.constant dense<[0, 4, 1, 5, 2, 6, 3, 7]>
// CHECK: npu.gather {{.*}} -> tensor<1x8x32xf32>
func.func @sliced(%x: !t) -> tensor<32x8xf32> {
  %0 = npu.reshape %x : (!t) -> tensor<32x2x8xf32>
  %1 = npu.transpose %0 [0, 2, 1] : (tensor<32x2x8xf32>) -> tensor<32x8x2xf32>
  %2 = npu.reshape %1 : (tensor<32x8x2xf32>) -> !t
  %3 = npu.slice %2 offsets [0, 8] steps [1, 1] : (!t) -> tensor<32x8xf32>
  return %3 : tensor<32x8xf32>
}
