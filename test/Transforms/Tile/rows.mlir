// RUN: npu-opt %s --npu-sink-reshapes --canonicalize --npu-plan | FileCheck %s

// Attention's scores are too large for the neuron buffer, but never exist whole:
// the product and the reduction after it are one group, with one plan.
// CHECK: npu.group plan #npu.product_plan
// CHECK-NEXT: npu.matmul
// CHECK-NEXT: %[[MAX:.*]] = npu.reduce max
// CHECK-NEXT: npu.yield %[[MAX]] :
// CHECK-NOT: npu.group
!q = tensor<8x256x64x!npu.fixed<si8, 0>>
!k = tensor<8x256x64x!npu.power<3, 0, nearest, [zero, 0, 1, 2]>>
func.func @main(%q: !q, %k: !k) -> tensor<1x8x256x1xf32> {
  %s = npu.constant dense<1.0> : tensor<256xf32>
  %scores = npu.matmul %q, %k, %s, %s : (!q, !k, tensor<256xf32>, tensor<256xf32>) -> tensor<8x256x256xf32>
  %heads = npu.reshape %scores : (tensor<8x256x256xf32>) -> tensor<1x8x256x256xf32>
  %y = npu.reduce max %heads : (tensor<1x8x256x256xf32>) -> tensor<1x8x256x1xf32>
  return %y : tensor<1x8x256x1xf32>
}
