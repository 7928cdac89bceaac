// RUN: npu-opt %s --npu-cse | FileCheck %s

// CHECK: %[[A:.*]] = npu.elementwise abs %arg0 {npu.layer = "left"}
// CHECK-NEXT: npu.elementwise add %[[A]], %[[A]] {npu.layer = "sum"}
!t = tensor<4xf32>
func.func @across_layers(%x: !t) -> !t {
  %a = npu.elementwise abs %x {npu.layer = "left"} : (!t) -> !t
  %b = npu.elementwise abs %x {npu.layer = "right"} : (!t) -> !t
  %y = npu.elementwise add %a, %b {npu.layer = "sum"} : (!t, !t) -> !t
  return %y : !t
}
