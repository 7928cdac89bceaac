// RUN: npu-opt %s --npu-set-target=set=accumulator_bits=24 --npu-split-sums | FileCheck %s
// RUN: npu-opt %s --npu-split-sums | FileCheck %s --check-prefix=WIDE

// 384 products of 8-bit neurons and weights of 7 exponents need 25 bits. The bias
// is added once, and the clamp comes after both halves.
// CHECK:      %[[ZEROS:.*]] = npu.constant {{.*}}dense<0.0{{.*}}> : tensor<1xf32>
// CHECK:      %[[LOW:.*]] = npu.slice %arg0 offsets [0, 0, 0] {{.*}} -> tensor<1x1x192xf32>
// CHECK:      %[[A:.*]] = npu.matmul %[[LOW]], %{{.*}}, %[[S:.*]], %[[S]] {{{.*}}source_macs = 192
// CHECK:      %[[HIGH:.*]] = npu.slice %arg0 offsets [0, 0, 192]
// CHECK:      %[[B:.*]] = npu.matmul %[[HIGH]], %{{.*}}, %[[S]], %[[ZEROS]] {
// CHECK-NEXT: npu.elementwise add %[[A]], %[[B]] clamp [0.0{{.*}}, 6.0{{.*}}] {npu.layer = "fc"}

// WIDE-NOT: npu.slice
!x = tensor<1x1x384xf32>
!s = tensor<1xf32>
!y = tensor<1x1x1xf32>
func.func @f(%x: !x) -> !y {
  %w = npu.constant dense<0.3> : !x
  %s = npu.constant dense<1.> : !s
  %y = npu.matmul %x, %w, %s, %s clamp [0., 6.] {npu.layer = "fc"} : (!x, !x, !s, !s) -> !y
  return %y : !y
}
