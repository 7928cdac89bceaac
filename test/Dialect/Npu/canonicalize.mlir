// RUN: npu-opt %s --canonicalize | FileCheck %s

!t = tensor<2xf32>
// CHECK-LABEL: @constants
// CHECK-NEXT: %[[SUM:.*]] = npu.constant {npu.layer = "sum"} dense<[1.100000e+01, 1.150000e+01]>
// CHECK-NEXT: return %[[SUM]]
func.func @constants() -> !t {
  %a = npu.constant dense<[1.0, 2.0]> : !t
  %b = npu.constant dense<10.0> : tensor<1xf32>
  %y = npu.elementwise add %a, %b clamp [0.0, 11.5] {npu.layer = "sum"} : (!t, tensor<1xf32>) -> !t
  return %y : !t
}

!q = tensor<2x!npu.fixed<si8, 2>>
// CHECK-LABEL: @conversion
// CHECK-NEXT: npu.constant dense<[4, 127]> : tensor<2xi8> as tensor<2x!npu.fixed<si8, 2>>
// CHECK-NEXT: return
func.func @conversion() -> !q {
  %a = npu.constant dense<[1.0, 99.0]> : !t
  %y = npu.elementwise copy %a : (!t) -> !q
  return %y : !q
}

// CHECK-LABEL: @broadcast_stays
// CHECK: npu.elementwise copy
func.func @broadcast_stays() -> tensor<1000xf32> {
  %a = npu.constant dense<1.0> : tensor<1xf32>
  %y = npu.elementwise copy %a : (tensor<1xf32>) -> tensor<1000xf32>
  return %y : tensor<1000xf32>
}

// Equal words are one constant only if they have the same format.
// CHECK-LABEL: @equal_constants
// CHECK-DAG: %[[Q:.*]] = npu.constant {{.*}} as tensor<2x!npu.fixed<si8, 2>>
// CHECK-DAG: %[[R:.*]] = npu.constant {{.*}} as tensor<2x!npu.fixed<si8, 3>>
// CHECK: return %[[Q]], %[[Q]], %[[R]]
func.func @equal_constants() -> (!q, !q, tensor<2x!npu.fixed<si8, 3>>) {
  %a = npu.constant dense<1> : tensor<2xi8> as !q
  %b = npu.constant dense<1> : tensor<2xi8> as !q
  %c = npu.constant dense<1> : tensor<2xi8> as tensor<2x!npu.fixed<si8, 3>>
  return %a, %b, %c : !q, !q, tensor<2x!npu.fixed<si8, 3>>
}
