// RUN: npu-opt %s --npu-dump-layers=layers=hidden | FileCheck %s

// The new output has the layer's name, and the quantizer's gains are undone.
// CHECK:      func.func @f{{.*}}npu.port = #npu.port<"hidden", float32, [2], [0]>
// CHECK:      %[[HIDDEN:.*]] = npu.elementwise exp
// CHECK:      %[[RESULT:.*]] = npu.elementwise abs
// CHECK:      %[[COPY:.*]] = npu.elementwise copy %[[HIDDEN]]
// CHECK:      %[[GAINS:.*]] = npu.constant {{.*}}dense<[2.0{{.*}}, 4.0{{.*}}]>
// CHECK:      %[[PLAIN:.*]] = npu.elementwise div %[[COPY]], %[[GAINS]]
// CHECK-NEXT: return %[[RESULT]], %[[PLAIN]]
!x = tensor<2xf32>
func.func @f(%x: !x) -> !x {
  %h = npu.elementwise exp %x {npu.layer = "hidden", npu.channel_gains = array<f32: 2., 4.>} : (!x) -> !x
  %y = npu.elementwise abs %h {npu.layer = "last"} : (!x) -> !x
  return %y : !x
}
