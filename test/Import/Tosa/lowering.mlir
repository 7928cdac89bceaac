// What each kind of operator becomes when its operands are computed.
// RUN: npu-opt %s --split-input-file --convert-tosa-to-npu | FileCheck %s

// CHECK-LABEL: @main
// CHECK-NEXT: %[[ROOT:.*]] = npu.elementwise sqrt %arg0 {npu.layer = "rsqrt_0"}
// CHECK-NEXT: %[[ONE:.*]] = npu.constant {npu.layer = "rsqrt_0"} dense<1.000000e+00>
// CHECK-NEXT: npu.elementwise div %[[ONE]], %[[ROOT]] {npu.layer = "rsqrt_0"}
!t = tensor<2x3xf32>
func.func @rsqrt(%x: !t) -> !t {
  %y = tosa.rsqrt %x : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: abs %arg0 {npu.layer = "located"}
// CHECK-NEXT: exp %0 {npu.layer = "attributed"}
// CHECK-NEXT: log %1 {npu.layer = "log_2"}
!t = tensor<2x3xf32>
func.func @layer_names(%x: !t) -> !t {
  %0 = tosa.abs %x : (!t) -> !t loc("located")
  %1 = tosa.exp %0 {npu.layer = "attributed"} : (!t) -> !t
  %y = tosa.log %1 : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: ceil %arg0
// CHECK-NEXT: cos %0
// CHECK-NEXT: erf %1
// CHECK-NEXT: floor %2
// CHECK-NEXT: sin %3
// CHECK-NEXT: dense<1.000000e+00>
// CHECK-NEXT: div %5, %4
// CHECK-NEXT: dense<-1.000000e+00>
// CHECK-NEXT: mul %6, %7
// CHECK-NEXT: exp %8
// CHECK-NEXT: dense<1.000000e+00>
// CHECK-NEXT: add %9, %10
// CHECK-NEXT: dense<1.000000e+00>
// CHECK-NEXT: div %12, %11
// CHECK-NEXT: return %13
!t = tensor<2x3xf32>
func.func @unary(%x: !t) -> !t {
  %0 = tosa.ceil %x : (!t) -> !t
  %1 = tosa.cos %0 : (!t) -> !t
  %2 = tosa.erf %1 : (!t) -> !t
  %3 = tosa.floor %2 : (!t) -> !t
  %4 = tosa.sin %3 : (!t) -> !t
  %5 = tosa.reciprocal %4 : (!t) -> !t
  %6 = tosa.sigmoid %5 : (!t) -> !t
  %y = tosa.identity %6 : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: add %arg0, %arg1
// CHECK-NEXT: sub %0, %arg1
// CHECK-NEXT: max %1, %arg1
// CHECK-NEXT: min %2, %arg1
// CHECK-NEXT: and %3, %arg1
// CHECK-NEXT: elementwise or %4, %arg1
// CHECK-NEXT: xor %5, %arg1
!t = tensor<4xi32>
func.func @binary(%x: !t, %w: !t) -> !t {
  %0 = tosa.add %x, %w : (!t, !t) -> !t
  %1 = tosa.sub %0, %w : (!t, !t) -> !t
  %2 = tosa.maximum %1, %w : (!t, !t) -> !t
  %3 = tosa.minimum %2, %w : (!t, !t) -> !t
  %4 = tosa.bitwise_and %3, %w : (!t, !t) -> !t
  %5 = tosa.bitwise_or %4, %w : (!t, !t) -> !t
  %y = tosa.bitwise_xor %5, %w : (!t, !t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: and %arg0, %arg1
// CHECK-NEXT: elementwise or %0, %arg1
// CHECK-NEXT: xor %1, %arg1
// CHECK-NEXT: dense<1>
// CHECK-NEXT: xor %2, %3
!t = tensor<4xi1>
func.func @logic(%x: !t, %w: !t) -> !t {
  %0 = tosa.logical_and %x, %w : (!t, !t) -> !t
  %1 = tosa.logical_or %0, %w : (!t, !t) -> !t
  %2 = tosa.logical_xor %1, %w : (!t, !t) -> !t
  %y = tosa.logical_not %2 : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: less %arg1, %arg0
// CHECK-NEXT: select %0, %arg0, %arg1
// CHECK-NEXT: less_equal %arg1, %1
// CHECK-NEXT: select %2, %arg1, %arg0
!t = tensor<2x3xf32>
!b = tensor<2x3xi1>
func.func @compare_and_select(%x: !t, %w: !t) -> !t {
  %0 = tosa.greater %x, %w : (!t, !t) -> !b
  %1 = tosa.select %0, %x, %w : (!b, !t, !t) -> !t
  %2 = tosa.greater_equal %1, %w : (!t, !t) -> !b
  %y = tosa.select %2, %w, %x : (!b, !t, !t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: dense<-1.000000e+00>
// CHECK-NEXT: max %arg0, %0
// CHECK-NEXT: dense<6.000000e+00>
// CHECK-NEXT: min %1, %2
!t = tensor<2x3xf32>
func.func @clamp(%x: !t) -> !t {
  %y = tosa.clamp %x {min_val = -1.0 : f32, max_val = 6.0 : f32} : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: dense<0>
// CHECK-NEXT: equal %arg1, %0
// CHECK-NEXT: dense<1>
// CHECK-NEXT: xor %1, %2
// CHECK-NEXT: npu.require %arg1 if %3 else "an integer is divided by zero"
// CHECK-NEXT: div %arg0, %4
!t = tensor<4xi32>
func.func @intdiv(%x: !t, %w: !t) -> !t {
  %y = tosa.intdiv %x, %w : (!t, !t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: npu.transpose %arg0 [1, 0]
// CHECK-NEXT: npu.reduce sum %0
// CHECK-NEXT: npu.reshape %1 {{.*}} -> tensor<1x3xf32>
// CHECK-NEXT: npu.reduce max %2
!t = tensor<2x3xf32>
func.func @reductions(%x: !t) -> tensor<1x1xf32> {
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (!t) -> tensor<1x3xf32>
  %y = tosa.reduce_max %0 {axis = 1 : i32} : (tensor<1x3xf32>) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: dense<0.000000e+00>
// CHECK-NEXT: sub %arg0, %0
// CHECK-NEXT: dense<2.000000e+00> : tensor<4x3x2x3xf32>
// CHECK-NEXT: dense<1.000000e+00>
// CHECK-NEXT: dense<0.000000e+00>
// CHECK-NEXT: npu.conv %1, %2, %3, %4 strides [2, 1] dilations [1, 2] pads [1, 2, 0, 3]
// CHECK-NEXT: dense<3.000000e+00>
// CHECK-NEXT: add %5, %6
!x = tensor<1x6x5x3xf32>
!w = tensor<4x3x2x3xf32>
!y = tensor<1x3x8x4xf32>
!z = tensor<1xf32>
func.func @conv2d(%x: !x) -> !y {
  %zero = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
  %w = "tosa.const"() <{values = dense<2.0> : !w}> : () -> !w
  %bias = "tosa.const"() <{values = dense<3.0> : !z}> : () -> !z
  %y = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 2>,
      pad = array<i64: 1, 0, 2, 3>, stride = array<i64: 2, 1>} : (!x, !w, !z, !z, !z) -> !y
  return %y : !y
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: npu.pool max %arg0 kernel [3, 1] strides [1, 1] dilations [1, 1] pads [2, 0, 0, 0]
// CHECK-NEXT: dense<0.000000e+00>
// CHECK-NEXT: sub %0, %1
// CHECK-NEXT: npu.pool sum %2 kernel [2, 2] strides [2, 2] {{.*}} scale = 2.500000e-01
!x = tensor<1x4x6x3xf32>
!y = tensor<1x2x3x3xf32>
!z = tensor<1xf32>
func.func @pools(%x: !x) -> !y {
  %zero = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
  %0 = tosa.max_pool2d %x {kernel = array<i64: 3, 1>, pad = array<i64: 2, 0, 0, 0>,
      stride = array<i64: 1, 1>} : (!x) -> !x
  %y = tosa.avg_pool2d %0, %zero, %zero {acc_type = f32, kernel = array<i64: 2, 2>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (!x, !z, !z) -> !y
  return %y : !y
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: dense<0.000000e+00>
// CHECK-NEXT: sub %arg0, %0
// CHECK-NEXT: sub %arg1, %0
// CHECK-NEXT: npu.transpose %2 [0, 2, 1]
// CHECK-NEXT: dense<1.000000e+00>
// CHECK-NEXT: dense<0.000000e+00>
// CHECK-NEXT: npu.matmul %1, %3, %4, %5
!z = tensor<1xf32>
func.func @matmul(%a: tensor<1x2x3xf32>, %b: tensor<1x3x4xf32>) -> tensor<1x2x4xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
  %y = tosa.matmul %a, %b, %zero, %zero
      : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, !z, !z) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}

// -----

// The host does a transpose that nothing else needs.
// CHECK-LABEL: @main
// CHECK-SAME: #npu.port<"output0", float32, [3, 2], [1, 0]>
// CHECK-NEXT: return %arg0
!t = tensor<2x3xf32>
func.func @transpose(%x: !t) -> tensor<3x2xf32> {
  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (!t) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: npu.concat %arg0, %arg0 axis 1
// CHECK-NEXT: npu.slice %0 offsets [0, 1] steps [1, 1] {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: npu.pad %1 low [0, 1] high [0, 1] value 9.000000e+00
// CHECK-NEXT: npu.reshape %2 {{.*}} -> tensor<8xf32>
!t = tensor<2x3xf32>
!z = tensor<1xf32>
func.func @movement(%x: !t) -> tensor<8xf32> {
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %pads = tosa.const_shape {values = dense<[0, 0, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %flat = tosa.const_shape {values = dense<[8]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %nine = "tosa.const"() <{values = dense<9.0> : !z}> : () -> !z
  %0 = tosa.concat %x, %x {axis = 1 : i32} : (!t, !t) -> tensor<2x6xf32>
  %1 = tosa.slice %0, %start, %size
      : (tensor<2x6xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x2xf32>
  %2 = tosa.pad %1, %pads, %nine : (tensor<2x2xf32>, !tosa.shape<4>, !z) -> tensor<2x4xf32>
  %y = tosa.reshape %2, %flat : (tensor<2x4xf32>, !tosa.shape<1>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: @main
// CHECK-NEXT: npu.reshape %arg0 {{.*}} -> tensor<2x3x1xf32>
// CHECK-NEXT: dense<[2, 1, 0]>
// CHECK-NEXT: npu.gather %0, %1
// CHECK-NEXT: npu.reshape %2 {{.*}} -> tensor<1x2x3xf32>
// CHECK-NEXT: copy %3 {{.*}} -> tensor<2x2x3xf32>
// CHECK-NEXT: npu.reshape %4 {{.*}} -> tensor<4x3xf32>
!t = tensor<2x3xf32>
func.func @reverse_and_tile(%x: !t) -> tensor<4x3xf32> {
  %twice = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reverse %x {axis = 1 : i32} : (!t) -> !t
  %y = tosa.tile %0, %twice : (!t, !tosa.shape<2>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}
