// RUN: npu-opt %s --npu-keep-states --npu-merge-movement --split-input-file | FileCheck %s
// RUN: npu-opt %s --npu-keep-states --npu-legalize --npu-plan --npu-tile --split-input-file \
// RUN:   | FileCheck %s --check-prefix=ISA

// The result is converted, and turned, to suit the argument. It is stored after the last read.
// CHECK:      @main(%[[REGION:.*]]: tensor<1x1x6x!npu.fixed<si8, 4>> {{.*}}role = lasting
// CHECK:      %[[H:.*]] = npu.reshape %[[REGION]]
// CHECK:      %[[NEXT:.*]] = npu.elementwise abs %[[H]]
// CHECK:      %[[FIXED:.*]] = npu.elementwise copy %[[NEXT]] {{.*}} -> tensor<2x3x!npu.fixed<si8, 4>>
// CHECK:      npu.transpose {{.*}} [1, 0]
// CHECK:      %[[KEPT:.*]] = npu.update %[[REGION]],
// CHECK:      %[[Y:.*]] = npu.transpose %[[H]]
// CHECK:      return %[[Y]], %[[KEPT]]
// ISA:        %[[REGION:.*]] = isa.buffer dram 6 at 0
// ISA-NEXT:   isa.lasting %[[REGION]][0] bytes 6 named "h"
// ISA-COUNT-2: isa.load source = %[[REGION]]
// ISA:        isa.store_rows {{.*}} result = %[[REGION]][0]
// ISA-NOT:    source = %[[REGION]][
!h = tensor<2x3x!npu.fixed<si8, 4>>
func.func @main(%h: !h {npu.port = #npu.port<"h", float32, [2, 3], [0, 1]>,
                        npu.state = #npu.state<role = carried>})
    -> (tensor<3x2x!npu.fixed<si8, 4>>,
        tensor<2x3xf32> {npu.port = #npu.port<"next", float32, [2, 3], [1, 0]>,
                         npu.state = #npu.state<role = carried, input = "h">}) {
  %next = npu.elementwise abs %h : (!h) -> tensor<2x3xf32>
  %y = npu.transpose %h [1, 0] : (!h) -> tensor<3x2x!npu.fixed<si8, 4>>
  return %y, %next : tensor<3x2x!npu.fixed<si8, 4>>, tensor<2x3xf32>
}

// -----

// CHECK:      @main(%[[NEW:[^:]*]]: tensor<2x2x8xf32>, %[[COUNT:[^:]*]]: tensor<1x1x1xi32> {{.*}}, %[[CACHE:[^:]*]]: tensor<2x16x8xf32>
// CHECK:      %[[LENGTH:.*]] = npu.elementwise copy
// CHECK:      %[[OFFSETS:.*]] = npu.constant {{.*}}dense<[0, 1]>
// CHECK:      %[[PLACES:.*]] = npu.elementwise add %[[OFFSETS]], %[[LENGTH]]
// CHECK:      npu.require {{.*}} "the cache is too long for this entry point"
// CHECK:      npu.update %[[COUNT]]
// CHECK:      npu.slice %[[CACHE]] {{.*}} -> tensor<2x4x8xf32>
// CHECK:      %[[LIMITS:.*]] = npu.constant {{.*}}dense<[0, 1, 2, 3, -1, -1]>
// CHECK:      %[[MASK:.*]] = npu.elementwise less %[[LIMITS]], %[[LENGTH]]
// CHECK:      npu.update %[[CACHE]], %[[NEW]] at %[[PLACES]]
// ISA:        isa.lasting {{.*}} bytes 4 named "cache length"
// ISA:        isa.buffer dram 1024 at 4
// ISA:        isa.store_rows {{.*}} outer = 2, count = 2, inner = 8, rows = 16
module attributes {npu.entry = #npu.entry<[], <tokens = 2, held = 4, capacity = 16, mask = "mask", positions = "">>} {
  func.func @main(%new: tensor<2x2x8xf32>,
                  %past: tensor<2x4x8xf32> {npu.port = #npu.port<"past", float32, [2, 4, 8], [0, 1, 2]>,
                                            npu.state = #npu.state<role = cache, axis = 1>},
                  %mask: tensor<6xi32> {npu.state = #npu.state<role = mask>})
      -> (tensor<2x6x8xf32>, tensor<6xi32>,
          tensor<2x2x8xf32> {npu.state = #npu.state<role = cache, input = "past", axis = 1>}) {
    %all = npu.concat %past, %new axis 1 : (tensor<2x4x8xf32>, tensor<2x2x8xf32>) -> tensor<2x6x8xf32>
    return %all, %mask, %new : tensor<2x6x8xf32>, tensor<6xi32>, tensor<2x2x8xf32>
  }
}
