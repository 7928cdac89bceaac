// RUN: npu-opt %s --split-input-file --npu-sink-reshapes | FileCheck %s

// The constant is repeated, since the last axis now holds two of its runs.
// CHECK-LABEL: @chain
// CHECK-NEXT: npu.constant dense<{{\[\[}}1.000000e+00, 2.000000e+00, 1.000000e+00, 2.000000e+00]]>
// CHECK-NEXT: npu.elementwise add %arg0, {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: npu.elementwise abs {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: npu.reshape
func.func @chain(%x: tensor<3x4xf32>) -> tensor<3x2x2xf32> {
  %c = npu.constant dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>
  %0 = npu.reshape %x : (tensor<3x4xf32>) -> tensor<3x2x2xf32>
  %1 = npu.elementwise add %0, %c : (tensor<3x2x2xf32>, tensor<1x1x2xf32>) -> tensor<3x2x2xf32>
  %2 = npu.elementwise abs %1 : (tensor<3x2x2xf32>) -> tensor<3x2x2xf32>
  return %2 : tensor<3x2x2xf32>
}

// -----

// CHECK-LABEL: @broadcast_within_an_axis
// CHECK-NEXT: npu.reshape
// CHECK-NEXT: npu.elementwise add {{.*}} -> tensor<3x4xf32>
func.func @broadcast_within_an_axis(%x: tensor<12xf32>, %y: tensor<3x1xf32>) -> tensor<3x4xf32> {
  %0 = npu.reshape %x : (tensor<12xf32>) -> tensor<3x4xf32>
  %1 = npu.elementwise add %0, %y : (tensor<3x4xf32>, tensor<3x1xf32>) -> tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @rows
// CHECK-NEXT: %[[SUMS:.*]] = npu.reduce sum %arg0 {npu.layer = "sums"} {{.*}} -> tensor<6x1xf32>
// CHECK-NEXT: npu.reshape %[[SUMS]] {npu.layer = "sums"} {{.*}} -> tensor<2x3x1xf32>
func.func @rows(%x: tensor<6x4xf32>) -> tensor<2x3x1xf32> {
  %0 = npu.reshape %x : (tensor<6x4xf32>) -> tensor<2x3x4xf32>
  %1 = npu.reduce sum %0 {npu.layer = "sums"} : (tensor<2x3x4xf32>) -> tensor<2x3x1xf32>
  return %1 : tensor<2x3x1xf32>
}
