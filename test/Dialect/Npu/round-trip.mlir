// Every operator, type and attribute prints as it parses, in both forms.
// RUN: npu-opt %s | npu-opt --mlir-print-op-generic | npu-opt | FileCheck %s

// CHECK: !power = !npu.power<3, 1, nearest, [0, -1, -2, zero], [-2, -3, zero, zero]>
!power = !npu.power<3, 1, nearest, [0, -1, -2, zero], [-2, -3, zero, zero]>
!fixed = !npu.fixed<ui8, 4>

// CHECK: npu.frozen = [#npu.frozen<<"rate", int16, [], []>, [-128, 62]>]
module attributes {npu.frozen = [#npu.frozen<<"rate", int16, [], []>, [-128, 62]>]} {

// CHECK: {npu.port = #npu.port<"image", uint8, [1, 2, 5, 5], [0, 2, 3, 1]>}
func.func @products(
    %x: tensor<1x5x5x2x!fixed> {npu.port = #npu.port<"image", uint8, [1, 2, 5, 5], [0, 2, 3, 1]>},
    %a: tensor<3x4x5xf32>, %b: tensor<1x2x5xf32>) {
  // CHECK: npu.constant dense<258> : tensor<2x3x3x1xi16> as tensor<2x3x3x1x!power>
  %w = npu.constant dense<258> : tensor<2x3x3x1xi16> as tensor<2x3x3x1x!power>
  // CHECK: npu.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>{{ *$}}
  %s = npu.constant dense<[1.0, 2.0]> : tensor<2xf32>
  // CHECK: npu.conv %arg0, %0, %1, %1 strides [2, 1] dilations [1, 2] pads [0, 1, 2, 3]
  // CHECK-SAME: clamp [0.000000e+00, 6.000000e+00] {groups = 2 : i64, source_macs = 7 : i64}
  // CHECK-SAME: -> tensor<1x3x5x2x!npu.fixed<ui8, 4>>
  %0 = npu.conv %x, %w, %s, %s strides [2, 1] dilations [1, 2] pads [0, 1, 2, 3] clamp [0.0, 6.0]
      {groups = 2, source_macs = 7}
      : (tensor<1x5x5x2x!fixed>, tensor<2x3x3x1x!power>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x3x5x2x!fixed>
  // CHECK: npu.matmul %arg1, %arg2, %1, %1 : ({{.*}}) -> tensor<3x4x2xf32>
  %1 = npu.matmul %a, %b, %s, %s
      : (tensor<3x4x5xf32>, tensor<1x2x5xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x4x2xf32>
  // CHECK: npu.lookup %arg1 <point = 2, first = -1, slopes = [0.00000000, 1.00000012], intercepts = [0.500000000, 0.500000000]>
  %3 = npu.lookup %a <point = 2, first = -1, slopes = [0.0, 1.00000012], intercepts = [0.5, 0.5]>
      : (tensor<3x4x5xf32>) -> tensor<3x4x5x!fixed>
  // CHECK: npu.pool sum %arg0 kernel [2, 2] strides [1, 3] dilations [1, 1] pads [1, 0, 0, 0] {scale = 2.500000e-01 : f32}
  %2 = npu.pool sum %x kernel [2, 2] strides [1, 3] dilations [1, 1] pads [1, 0, 0, 0] {scale = 0.25 : f32}
      : (tensor<1x5x5x2x!fixed>) -> tensor<1x5x2x2xf32>
  return
}

func.func @vectors(%x: tensor<2x3xf32>, %y: tensor<1x3xi32>, %z: tensor<6xi32>) {
  // CHECK: npu.elementwise mul_add %arg0, %arg1, %arg0 clamp [0.000000e+00, 0x7F800000]
  %0 = npu.elementwise mul_add %x, %y, %x clamp [0.0, 0x7F800000]
      : (tensor<2x3xf32>, tensor<1x3xi32>, tensor<2x3xf32>) -> tensor<2x3x!power>
  // CHECK: npu.reduce max %arg0 : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = npu.reduce max %x : (tensor<2x3xf32>) -> tensor<2x1xf32>
  // CHECK: npu.segment_reduce min %arg2 [1, 5] : (tensor<6xi32>) -> tensor<2xi32>
  %2 = npu.segment_reduce min %z [1, 5] : (tensor<6xi32>) -> tensor<2xi32>
  return
}

func.func @movement(%x: tensor<2x3xf32>, %rows: tensor<4xi32>) {
  // CHECK: npu.reshape %arg0 : (tensor<2x3xf32>) -> tensor<1x2x3xf32>
  %0 = npu.reshape %x : (tensor<2x3xf32>) -> tensor<1x2x3xf32>
  // CHECK: npu.transpose %arg0 [1, 0]
  %1 = npu.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  // CHECK: npu.slice %arg0 offsets [1, 0] steps [1, 2]
  %2 = npu.slice %x offsets [1, 0] steps [1, 2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
  // CHECK: npu.concat %arg0, %arg0 axis 1
  %3 = npu.concat %x, %x axis 1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  // CHECK: npu.pad %arg0 low [1, 0] high [0, 2] value 1.500000e+00
  %4 = npu.pad %x low [1, 0] high [0, 2] value 1.5 : (tensor<2x3xf32>) -> tensor<3x5xf32>
  // CHECK: npu.gather %0, %arg1
  %5 = npu.gather %0, %rows : (tensor<1x2x3xf32>, tensor<4xi32>) -> tensor<1x4x3xf32>
  // CHECK: npu.transfer %arg0 {npu.device = 1 : i64} : tensor<2x3xf32>
  %6 = npu.transfer %x {npu.device = 1} : tensor<2x3xf32>
  // CHECK: npu.require %arg1 if %arg1 else "a row is 0"
  %7 = npu.require %rows if %rows else "a row is 0" : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return
}
}
