// RUN: npu-opt %s --split-input-file --convert-tosa-to-npu --verify-diagnostics

!t = tensor<1x2x2xf32>
// expected-error@below {{unsupported operators: tosa.fft2d, tosa.maximum with nan_mode = IGNORE}}
func.func @unsupported(%x: !t) -> !t {
  %0, %1 = tosa.fft2d %x, %x {inverse = false} : (!t, !t) -> (!t, !t)
  %2 = tosa.maximum %0, %1 {nan_mode = IGNORE} : (!t, !t) -> !t
  return %2 : !t
}

// -----

func.func @batches(%a: tensor<2x3x3xf32>, %b: tensor<1x3x3xf32>) -> tensor<2x3x3xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error@below {{the batches of [2, 3, 3] and [1, 3, 3] differ}}
  %0 = tosa.matmul %a, %b, %zero, %zero
      : (tensor<2x3x3xf32>, tensor<1x3x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x3xf32>
  return %0 : tensor<2x3x3xf32>
}

// -----

func.func @channels(%x: tensor<1x1x1x3xf32>, %w: tensor<1x1x1x2xf32>) -> tensor<1x1x1x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-error@below {{weights of shape [1, 2, 1, 1] in 1 groups do not fit an input of shape [1, 3, 1, 1]}}
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>,
      pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x3xf32>, tensor<1x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}

// -----

func.func @index(%x: tensor<1x2x1xf32>) -> tensor<1x1x1xf32> {
  %row = "tosa.const"() <{values = dense<2> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  // expected-error@below {{indices must lie from 0 to 1, and one is 2}}
  %0 = tosa.gather %x, %row : (tensor<1x2x1xf32>, tensor<1x1xi32>) -> tensor<1x1x1xf32>
  return %0 : tensor<1x1x1xf32>
}

// -----

func.func @elided() -> tensor<2xf32> {
  // expected-error@below {{expected 8 bytes of data, got 0; were the weights elided?}}
  %0 = "tosa.const"() <{values = dense_resource<__elided__> : tensor<2xf32>}> : () -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// expected-error@below {{expected inputs whose shapes are fixed but for the batch, got tensor<1x?xf32>}}
func.func @free_size(%x: tensor<1x?xf32>) -> tensor<1x?xf32> {
  %0 = tosa.abs %x : (tensor<1x?xf32>) -> tensor<1x?xf32>
  return %0 : tensor<1x?xf32>
}

// -----

// expected-error@below {{the output 'output0' is empty}}
func.func @empty_output(%x: tensor<2xf32>, %none: tensor<0xf32>) -> tensor<0xf32> {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %none : tensor<0xf32>
}
