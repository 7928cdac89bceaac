// Which tensors take which formats, and where conversions are inserted.
// RUN: npu-opt %s --split-input-file --npu-quantize=calib=random | FileCheck %s
// RUN: npu-opt %s --split-input-file --npu-quantize="calib=random activations=power4 terms=2" \
// RUN:   | FileCheck %s --check-prefix=POWER

// Producers write what the next product reads, across a max pool and a reshape.
// CHECK: !power = !npu.power<4, 0, nearest, [0, -1, -2, -3, -4, -5, -6, zero]>
// CHECK: module attributes {npu.timing_only}
// CHECK-LABEL: @chain(%arg0: tensor<1x32x32x1x!npu.fixed<si8,
// CHECK-NOT: copy
// CHECK: npu.conv {{.*}} -> tensor<1x32x32x2x[[HIDDEN:!npu.fixed<ui8, [0-9]+>]]>
// CHECK-NEXT: npu.pool {{.*}} -> tensor<1x1x1x2x[[HIDDEN]]>
// CHECK-NEXT: npu.reshape {{.*}} -> tensor<1x1x2x[[HIDDEN]]>
// CHECK-NOT: copy
// CHECK: npu.matmul {{.*}}tensor<1x1x2x!power>{{.*}} -> tensor<1x1x1xf32>

// Power data cannot be moved, so it is made after the reshape.
// POWER-LABEL: @chain(%arg0: tensor<1x32x32x1x!power
// POWER: %[[FLAT:.*]] = npu.reshape
// POWER-NEXT: %[[TERMS:.*]] = npu.elementwise copy %[[FLAT]] {{.*}} -> tensor<1x1x2x!power
// POWER: npu.matmul %[[TERMS]]
func.func @chain(%x: tensor<1x32x32x1xf32>) -> tensor<1x1x1xf32> {
  %w = npu.constant dense<[[[[0.3]]], [[[-0.7]]]]> : tensor<2x1x1x1xf32>
  %s = npu.constant dense<1.> : tensor<2xf32>
  %y = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0] clamp [0., 6.]
      : (tensor<1x32x32x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x32x32x2xf32>
  %p = npu.pool max %y kernel [32, 32] strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (tensor<1x32x32x2xf32>) -> tensor<1x1x1x2xf32>
  %r = npu.reshape %p : (tensor<1x1x1x2xf32>) -> tensor<1x1x2xf32>
  %v = npu.constant dense<[[[0.5, -2.]]]> : tensor<1x1x2xf32>
  %t = npu.constant dense<1.> : tensor<1xf32>
  %z = npu.matmul %r, %v, %t, %t
      : (tensor<1x1x2xf32>, tensor<1x1x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  return %z : tensor<1x1x1xf32>
}

// -----

// An output stays float, and computed weights become power data at run time.
// CHECK-LABEL: @computed
// CHECK: %[[Y:.*]] = npu.elementwise tanh {{.*}} -> tensor<1x4x8xf32>
// CHECK-DAG: %[[IN:.*]] = npu.elementwise copy %[[Y]] {{.*}} -> tensor<1x4x8x!npu.fixed<si8,
// CHECK-DAG: %[[W:.*]] = npu.elementwise copy %[[Y]] {{.*}} -> tensor<1x4x8x!power
// CHECK: npu.matmul %[[IN]], %[[W]]
// CHECK: return %[[Y]]
func.func @computed(%x: tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x4xf32>) {
  %y = npu.elementwise tanh %x : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  %s = npu.constant dense<1.> : tensor<4xf32>
  %z = npu.matmul %y, %y, %s, %s
      : (tensor<1x4x8xf32>, tensor<1x4x8xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x4xf32>
  return %y, %z : tensor<1x4x8xf32>, tensor<1x4x4xf32>
}

// -----

// A residual branch waits in memory, so it is stored narrow; the sum that is
// added to it never leaves its layer's chain.
// CHECK-LABEL: @residual
// CHECK: npu.matmul {{.*}} -> tensor<1x1024x2x!npu.fixed<si8,
// CHECK: npu.matmul {{.*}} -> tensor<1x1024x2xf32>
// CHECK: npu.elementwise add {{.*}} -> tensor<1x1024x2x!npu.fixed<si8,
// CHECK: npu.matmul {{.*}} -> tensor<1x1024x2xf32>
!x = tensor<1x1024x2xf32>
func.func @residual(%x: !x) -> !x {
  %w = npu.constant dense<[[[1., 0.5], [-2., 1.]]]> : tensor<1x2x2xf32>
  %s = npu.constant dense<1.> : tensor<2xf32>
  %a = npu.matmul %x, %w, %s, %s : (!x, tensor<1x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> !x
  %b = npu.matmul %x, %w, %s, %s : (!x, tensor<1x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> !x
  %c = npu.elementwise add %a, %b : (!x, !x) -> !x
  %d = npu.matmul %c, %w, %s, %s : (!x, tensor<1x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> !x
  return %d : !x
}
