// Operators on constants fold, which shows their values.
// RUN: npu-opt %s --split-input-file --convert-tosa-to-npu | FileCheck %s

// CHECK: func.func @main(%arg0: tensor<1x4xf32> {npu.port = #npu.port<"input0", float16, [1, 4], [0, 1]>})
// CHECK: npu.elementwise tanh %arg0
func.func @forward(%x: tensor<?x4xf16>) -> tensor<?x4xf16> {
  %y = tosa.tanh %x : (tensor<?x4xf16>) -> tensor<?x4xf16>
  return %y : tensor<?x4xf16>
}

// -----

// To even, and saturating.
// CHECK{LITERAL}: dense<[0, 2, -2, 127]>
func.func @cast() -> tensor<4xi8> {
  %0 = "tosa.const"() <{values = dense<[0.5, 1.5, -2.5, 300.0]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %y = tosa.cast %0
      : (tensor<4xf32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

// CHECK{LITERAL}: dense<[127, -128, 1]>
func.func @cast() -> tensor<3xi8> {
  %0 = "tosa.const"() <{values = dense<[127, 128, 257]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %y = tosa.cast %0
      : (tensor<3xi32>) -> tensor<3xi8>
  return %y : tensor<3xi8>
}

// -----

// CHECK{LITERAL}: dense<[3, -2, 7]>
func.func @arithmetic_right_shift() -> tensor<3xi32> {
  %0 = "tosa.const"() <{values = dense<[5, -5, 7]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %1 = "tosa.const"() <{values = dense<[1, 1, 0]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %y = tosa.arithmetic_right_shift %0, %1 {round = true}
      : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// -----

// CHECK{LITERAL}: dense<[127, 1, -3]>
func.func @logical_right_shift() -> tensor<3xi8> {
  %0 = "tosa.const"() <{values = dense<[-1, -128, -3]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %1 = "tosa.const"() <{values = dense<[1, 7, 0]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %y = tosa.logical_right_shift %0, %1
      : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>
  return %y : tensor<3xi8>
}

// -----

// CHECK{LITERAL}: dense<[32, 31, 24, 1, 0]>
func.func @clz() -> tensor<5xi32> {
  %0 = "tosa.const"() <{values = dense<[0, 1, 255, 1073741824, -1]> : tensor<5xi32>}> : () -> tensor<5xi32>
  %y = tosa.clz %0
      : (tensor<5xi32>) -> tensor<5xi32>
  return %y : tensor<5xi32>
}

// -----

// CHECK{LITERAL}: dense<[127, -2]>
func.func @negate() -> tensor<2xi8> {
  %0 = "tosa.const"() <{values = dense<[-128, 5]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.negate %0, %1, %2
      : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// -----

// Halves round up.
// CHECK{LITERAL}: dense<[2, -1]>
func.func @mul() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[3, -3]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tosa.const"() <{values = dense<[2, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.mul %0, %1, %2
      : (tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

// (255 - 128) / 2 + 1, and (10 - 128) / 2 + 1.
// CHECK{LITERAL}: dense<[65, -58]>
func.func @rescale() -> tensor<2xi8> {
  %0 = "tosa.const"() <{values = dense<[-1, 10]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %1 = "tosa.const"() <{values = dense<16384> : tensor<1xi16>}> : () -> tensor<1xi16>
  %2 = "tosa.const"() <{values = dense<15> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %0, %1, %2, %3, %4 {input_unsigned = true, output_unsigned = false,
      per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = false}
      : (tensor<2xi8>, tensor<1xi16>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// -----

// CHECK{LITERAL}: dense<[[[6], [28]]]>
func.func @matmul() -> tensor<1x2x1xi32> {
  %0 = "tosa.const"() <{values = dense<[[[1, 2], [3, 4]]]> : tensor<1x2x2xi8>}> : () -> tensor<1x2x2xi8>
  %1 = "tosa.const"() <{values = dense<[[[5], [6]]]> : tensor<1x2x1xi8>}> : () -> tensor<1x2x1xi8>
  %2 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.matmul %0, %1, %2, %3
      : (tensor<1x2x2xi8>, tensor<1x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x1xi32>
  return %y : tensor<1x2x1xi32>
}

// -----

// CHECK{LITERAL}: dense<[[[2]], [[3]]]>
func.func @gather() -> tensor<2x1x1xi32> {
  %0 = "tosa.const"() <{values = dense<[[[1], [2]], [[3], [4]]]> : tensor<2x2x1xi32>}> : () -> tensor<2x2x1xi32>
  %1 = "tosa.const"() <{values = dense<[[1], [0]]> : tensor<2x1xi32>}> : () -> tensor<2x1xi32>
  %y = tosa.gather %0, %1
      : (tensor<2x2x1xi32>, tensor<2x1xi32>) -> tensor<2x1x1xi32>
  return %y : tensor<2x1x1xi32>
}

// -----

// CHECK{LITERAL}: dense<[[9, 9, 9], [1, 2, 9]]>
func.func @pad() -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<[[1, 2]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %1 = tosa.const_shape {values = dense<[1, 0, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = "tosa.const"() <{values = dense<9> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y = tosa.pad %0, %1, %2
      : (tensor<1x2xi32>, !tosa.shape<4>, tensor<1xi32>) -> tensor<2x3xi32>
  return %y : tensor<2x3xi32>
}

// -----

// CHECK{LITERAL}: dense<[2, 3]>
func.func @slice() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[1, 2, 3, 4]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %1 = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %2 = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %y = tosa.slice %0, %1, %2
      : (tensor<4xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

// The first of equals, and a NaN before any number.
// CHECK{LITERAL}: dense<[1, 0]>
func.func @argmax() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[[1.0, 7.0, 7.0], [0x7FC00000, 3.0, 1.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %y = tosa.argmax %0 {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

// Each channel's filters are neighbours.
// CHECK{LITERAL}: dense<[[[[101, 102, 130, 140]]]]>
func.func @depthwise_conv2d() -> tensor<1x1x1x4xi32> {
  %0 = "tosa.const"() <{values = dense<[[[[1, 10]]]]> : tensor<1x1x1x2xi8>}> : () -> tensor<1x1x1x2xi8>
  %1 = "tosa.const"() <{values = dense<[[[[1, 2], [3, 4]]]]> : tensor<1x1x2x2xi8>}> : () -> tensor<1x1x2x2xi8>
  %2 = "tosa.const"() <{values = dense<100> : tensor<1xi32>}> : () -> tensor<1xi32>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %0, %1, %2, %3, %4 {acc_type = i32,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x2xi8>, tensor<1x1x2x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x4xi32>
  return %y : tensor<1x1x1x4xi32>
}

// -----

// CHECK{LITERAL}: dense<[[[[1], [2], [2]]]]>
func.func @resize() -> tensor<1x1x3x1xi8> {
  %0 = "tosa.const"() <{values = dense<[[[[1], [2]]]]> : tensor<1x1x2x1xi8>}> : () -> tensor<1x1x2x1xi8>
  %1 = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.resize %0, %1, %2, %3 {mode = NEAREST_NEIGHBOR}
      : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x3x1xi8>
  return %y : tensor<1x1x3x1xi8>
}
