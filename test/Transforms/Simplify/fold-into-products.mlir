// RUN: npu-opt %s --split-input-file --npu-fold-into-products | FileCheck %s

!x = tensor<1x3x3x1xf32>
!y = tensor<1x4x3x2xf32>
// CHECK-LABEL: @everything
// CHECK: %[[SCALE:.*]] = npu.constant dense<[1.000000e+00, -2.000000e+00]>
// CHECK: %[[BIAS:.*]] = npu.constant dense<[4.000000e+00, -8.000000e+00]>
// CHECK-NEXT: npu.conv %arg0, %arg1, %[[SCALE]], %[[BIAS]] {{.*}} pads [1, 0, 0, 0] clamp [0.000000e+00, 6.000000e+00]
// CHECK-NEXT: return
func.func @everything(%x: !x, %w: tensor<2x1x1x1xf32>) -> !y {
  %half = npu.constant dense<0.5> : tensor<1x1x1x1xf32>
  %ones = npu.constant dense<1.0> : tensor<2xf32>
  %c = npu.constant dense<[[[[2.0, -4.0]]]]> : tensor<1x1x1x2xf32>
  %0 = npu.elementwise mul %x, %half : (!x, tensor<1x1x1x1xf32>) -> !x
  %1 = npu.pad %0 low [0, 1, 0, 0] high [0, 0, 0, 0] value 0.0 : (!x) -> tensor<1x4x3x1xf32>
  %2 = npu.conv %1, %w, %ones, %ones strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (tensor<1x4x3x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<2xf32>) -> !y
  %3 = npu.elementwise mul_add %2, %c, %c clamp [0.0, 6.0]
      : (!y, tensor<1x1x1x2xf32>, tensor<1x1x1x2xf32>) -> !y
  return %3 : !y
}

// -----

// The scale comes before the clamp, and is the same for every row.
!t = tensor<1x2x2xf32>
// CHECK-LABEL: @neither
// CHECK: npu.elementwise mul
// CHECK: npu.elementwise add
func.func @neither(%x: !t) -> !t {
  %ones = npu.constant dense<1.0> : tensor<2xf32>
  %channels = npu.constant dense<[[[1.0, -1.0]]]> : tensor<1x1x2xf32>
  %rows = npu.constant dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>
  %0 = npu.matmul %x, %x, %ones, %ones clamp [0.0, 6.0] : (!t, !t, tensor<2xf32>, tensor<2xf32>) -> !t
  %1 = npu.elementwise mul %0, %channels : (!t, tensor<1x1x2xf32>) -> !t
  %2 = npu.matmul %1, %x, %ones, %ones : (!t, !t, tensor<2xf32>, tensor<2xf32>) -> !t
  %3 = npu.elementwise add %2, %rows : (!t, tensor<1x2x1xf32>) -> !t
  return %3 : !t
}

// -----

// Merged with the scale, either factor would be infinite.
!t = tensor<1x2x2xf32>
// CHECK-LABEL: @overflow
// CHECK: npu.elementwise mul
// CHECK-NEXT: npu.matmul
// CHECK-NEXT: npu.elementwise mul
func.func @overflow(%x: !t, %w: !t) -> !t {
  %scale = npu.constant dense<1.0e30> : tensor<2xf32>
  %big = npu.constant dense<1.0e30> : tensor<1x1x1xf32>
  %0 = npu.elementwise mul %x, %big : (!t, tensor<1x1x1xf32>) -> !t
  %1 = npu.matmul %0, %w, %scale, %scale : (!t, !t, tensor<2xf32>, tensor<2xf32>) -> !t
  %2 = npu.elementwise mul %1, %big : (!t, tensor<1x1x1xf32>) -> !t
  return %2 : !t
}

// -----

// Zeros stay zeros under a factor for each channel.
!x = tensor<1x3x3x2xf32>
!p = tensor<1x4x3x2xf32>
// CHECK-LABEL: @padding_behind_factor
// CHECK: %[[X:.*]] = npu.elementwise mul %arg0
// CHECK-NEXT: npu.conv %[[X]], {{.*}} pads [1, 0, 0, 0]
func.func @padding_behind_factor(%x: !x, %w: tensor<2x1x1x2xf32>) -> !p {
  %ones = npu.constant dense<1.0> : tensor<2xf32>
  %c = npu.constant dense<[[[[2.0, -4.0]]]]> : tensor<1x1x1x2xf32>
  %0 = npu.pad %x low [0, 1, 0, 0] high [0, 0, 0, 0] value 0.0 : (!x) -> !p
  %1 = npu.elementwise mul %0, %c : (!p, tensor<1x1x1x2xf32>) -> !p
  %2 = npu.conv %1, %w, %ones, %ones strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (!p, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>) -> !p
  return %2 : !p
}

// -----

// Odd columns and then even ones, joined as channels, are a kernel twice as wide.
// CHECK-LABEL: @focus
// CHECK: %[[W:.*]] = npu.constant dense<{{\[\[\[\[}}2.000000e+00], [1.000000e+00], [4.000000e+00], [3.000000e+00]]]]>
// CHECK: npu.conv %arg0, %[[W]], {{.*}} strides [1, 2] dilations [1, 1] pads [0, 2, 0, 0]
!part = tensor<1x1x3x1xf32>
func.func @focus(%x: tensor<1x1x6x1xf32>) -> !part {
  %odd = npu.slice %x offsets [0, 0, 1, 0] steps [1, 1, 2, 1] : (tensor<1x1x6x1xf32>) -> !part
  %even = npu.slice %x offsets [0, 0, 0, 0] steps [1, 1, 2, 1] : (tensor<1x1x6x1xf32>) -> !part
  %both = npu.concat %odd, %even axis 3 : (!part, !part) -> tensor<1x1x3x2xf32>
  %w = npu.constant dense<[[[[1., 2.], [3., 4.]]]]> : tensor<1x1x2x2xf32>
  %s = npu.constant dense<1.> : tensor<1xf32>
  %y = npu.conv %both, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 1, 0, 0]
      : (tensor<1x1x3x2xf32>, tensor<1x1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> !part
  return %y : !part
}

// -----

// CHECK-LABEL: @attention
// CHECK: %[[E:.*]] = npu.elementwise exp
// CHECK: %[[Y:.*]] = npu.matmul %[[E]], %arg1,
// CHECK-NEXT: npu.elementwise mul %[[Y]], %arg2
!x = tensor<1x4x4xf32>
!rows = tensor<1x4x1xf32>
!s = tensor<2xf32>
func.func @attention(%x: !x, %v: tensor<1x2x4xf32>, %inverse: !rows) -> tensor<1x4x2xf32> {
  %most = npu.reduce max %x : (!x) -> !rows
  %less = npu.elementwise sub %x, %most : (!x, !rows) -> !x
  %e = npu.elementwise exp %less : (!x) -> !x
  %p = npu.elementwise mul %e, %inverse : (!x, !rows) -> !x
  %s = npu.constant dense<1.> : !s
  %b = npu.constant dense<0.> : !s
  %y = npu.matmul %p, %v, %s, %b : (!x, tensor<1x2x4xf32>, !s, !s) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}

// -----

// The one position's first tap meets only padding, and so do all but the middle row.
// CHECK-LABEL: @small_input
// CHECK: %[[W:.*]] = npu.constant dense<{{\[\[\[\[}}5.000000e+00], [6.000000e+00]]]]>
// CHECK: npu.conv %arg0, %[[W]], {{.*}} pads [0, 0, 0, 1]
func.func @small_input(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x1x1xf32> {
  %w = npu.constant dense<[[[[1.], [2.], [3.]], [[4.], [5.], [6.]], [[7.], [8.], [9.]]]]> : tensor<1x3x3x1xf32>
  %s = npu.constant dense<1.> : tensor<1xf32>
  %y = npu.conv %x, %w, %s, %s strides [1, 2] dilations [1, 1] pads [1, 1, 1, 1]
      : (tensor<1x1x2x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  return %y : tensor<1x1x1x1xf32>
}

// -----

// Three heads share each set of keys, so their rows make one product.
// CHECK-LABEL: @grouped_queries
// CHECK-NOT:   npu.elementwise
// CHECK:       npu.matmul {{.*}} (tensor<2x15x8xf32>, tensor<2x7x8xf32>, {{.*}}) -> tensor<2x15x7xf32>
// CHECK-NEXT:  npu.reshape {{.*}} -> tensor<6x5x7xf32>
func.func @grouped_queries(%q: tensor<6x5x8xf32>, %k: tensor<2x1x7x8xf32>) -> tensor<6x5x7xf32> {
  %one = npu.constant dense<1.> : tensor<7xf32>
  %0 = npu.elementwise copy %k : (tensor<2x1x7x8xf32>) -> tensor<2x3x7x8xf32>
  %1 = npu.reshape %0 : (tensor<2x3x7x8xf32>) -> tensor<6x7x8xf32>
  %2 = npu.matmul %q, %1, %one, %one : (tensor<6x5x8xf32>, tensor<6x7x8xf32>, tensor<7xf32>, tensor<7xf32>) -> tensor<6x5x7xf32>
  return %2 : tensor<6x5x7xf32>
}

// -----

// CHECK-LABEL: @positions_by_frequencies
// CHECK:       npu.elementwise mul {{.*}} (tensor<1x5x1xf32>, tensor<1x1x2xf32>) -> tensor<1x5x2xf32>
// CHECK-NOT:   npu.matmul
func.func @positions_by_frequencies(%p: tensor<1x5x1xi32>) -> tensor<1x5x2xf32> {
  %rates = npu.constant dense<[[[1.], [0.01]]]> : tensor<1x2x1xf32>
  %one = npu.constant dense<1.> : tensor<2xf32>
  %zero = npu.constant dense<0.> : tensor<2xf32>
  %0 = npu.elementwise copy %p : (tensor<1x5x1xi32>) -> tensor<1x5x1xf32>
  %1 = npu.matmul %0, %rates, %one, %zero : (tensor<1x5x1xf32>, tensor<1x2x1xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x5x2xf32>
  return %1 : tensor<1x5x2xf32>
}
