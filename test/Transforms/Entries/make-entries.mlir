// RUN: npu-opt %s --npu-make-entries --split-input-file --verify-diagnostics | FileCheck %s

// The conversion and the reduction have no variants, as if the quantizer had added them. The
// mean's factor has a value for each size, and the scores' bias a length.
// CHECK:      module attributes {npu.entry = #npu.entry<["n" = 2]>}
// CHECK:      @main(%[[X:.*]]: tensor<1x2x8x!npu.fixed<si8, 4>> {npu.port = #npu.port<"x", float32, [2, 8], [0, 1]>})
// CHECK:      %[[POWERS:.*]] = npu.elementwise copy %[[X]] {{.*}} -> tensor<1x2x8x!{{.*}}power
// CHECK:      npu.matmul %[[X]], %[[POWERS]], {{.*}} tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x2xf32>
// CHECK:      npu.reduce sum {{.*}} -> tensor<1x2x1xf32>
// CHECK:      npu.constant {{.*}}dense<5.000000e-01>
// CHECK:      module attributes {npu.entry = #npu.entry<["n" = 16]>}
// CHECK:      npu.matmul {{.*}} tensor<16xf32>, tensor<16xf32>) -> tensor<1x16x16xf32>
// CHECK:      npu.constant {{.*}}dense<6.250000e-02>
// CHECK:      npu.elementwise mul {{.*}} -> tensor<1x16x1xf32>
// CHECK-NOT:  npu.variants
!x = tensor<1x4x8x!npu.fixed<si8, 4>>
!p = tensor<1x4x8x!npu.power<3, 0, nearest, [0, -1, -2, zero]>>
!one = tensor<1x1x1xf32>
module attributes {npu.entries = [#npu.entry<["n" = 2]>, #npu.entry<["n" = 16]>]} {
  func.func @main(%x: !x {npu.variants = [
      #npu.variant<[1, 2, 8], {npu.port = #npu.port<"x", float32, [2, 8], [0, 1]>}>,
      #npu.variant<[1, 16, 8], {npu.port = #npu.port<"x", float32, [16, 8], [0, 1]>}>]})
      -> tensor<1x4x1xf32> {
    %powers = npu.elementwise copy %x : (!x) -> !p
    %ones = npu.constant dense<1.> : tensor<4xf32>
    %scores = npu.matmul %x, %powers, %ones, %ones
        {npu.variants = [#npu.variant<[1, 2, 2]>, #npu.variant<[1, 16, 16]>]}
        : (!x, !p, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x4xf32>
    %sums = npu.reduce sum %scores : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
    %quarter = npu.constant dense<0.25> : !one
    %factor = npu.reshape %quarter {npu.variants = [
        #npu.variant<[1, 1, 1], {value = dense<0.5> : !one}>,
        #npu.variant<[1, 1, 1], {value = dense<0.0625> : !one}>]} : (!one) -> !one
    %means = npu.elementwise mul %sums, %factor : (tensor<1x4x1xf32>, !one) -> tensor<1x4x1xf32>
    return %means : tensor<1x4x1xf32>
  }
}

// -----

module attributes {npu.entries = [#npu.entry<["n" = 3]>]} {
  func.func @main(%x: tensor<2x4xf32> {npu.variants = [#npu.variant<[3, 4]>]}) -> tensor<8xf32> {
    // expected-error @+1 {{in the entry point n=3}}
    %0 = npu.reshape %x : (tensor<2x4xf32>) -> tensor<8xf32>
    return %0 : tensor<8xf32>
  }
}
