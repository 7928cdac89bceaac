// The passes that choose number formats, and check them. All but the last take
// the flags of `npu-compile` for data and formats as their options.
include "mlir/Pass/PassBase.td"

class QuantizerPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::npu::calib::CalibDialect"];
}

def QuantizePass : QuantizerPass<"npu-quantize"> {
  let summary = "Choose number formats from calibration data, and round weights";
  let description = [{
    Runs `--npu-split-sums`, `--npu-calibrate`, `--npu-equalize`, `--npu-reorder`,
    `--npu-assign-formats`, `--npu-fit` and `--npu-check-overflow`. Each of those
    can run alone, with the same options: `calib`, and the flags of `npu-compile`
    that choose formats. `print-layers` prints each layer's formats and error.

    ```mlir
    %y = npu.matmul %x, %w, %s, %b : (tensor<1x2x4xf32>, tensor<1x3x4xf32>, ...
    ```
    becomes
    ```mlir
    %y = npu.matmul %x, %w, %s, %b
        : (tensor<1x2x4x!npu.fixed<si8, 5>>, tensor<1x3x4x!power>, ...
    ```
  }];
}

def SplitSumsPass : QuantizerPass<"npu-split-sums"> {
  let summary = "Split sums that are too long for the accumulators (N8)";
  let description = [{
    A product whose sums would overflow even in the narrowest formats allowed is
    split along its input channels, and the parts are added in float32.

    ```mlir
    %y = npu.matmul %x, %w, %s, %b : (tensor<1x1x256xf32>, ...
    ```
    becomes
    ```mlir
    %0 = npu.matmul %low, %w0, %s, %b : (tensor<1x1x128xf32>, ...
    %1 = npu.matmul %high, %w1, %s, %zeros : (tensor<1x1x128xf32>, ...
    %y = npu.elementwise add %0, %1
    ```
  }];
}

def CalibratePass : QuantizerPass<"npu-calibrate"> {
  let summary = "Measure the float model on calibration data";
  let description = [{
    Decides which samples are fitted to and which are held out. Then it records each
    tensor's range, the parts of each output, the outputs that are states, and how
    much of each channel's noise reaches the outputs.

    ```mlir
    %y = npu.matmul %x, %w, %s, %b
    ```
    becomes
    ```mlir
    %y = npu.matmul %x, %w, %s, %b {calib.profile = #calib.profile<peaks = dense<[4.0, 0.04]> ...>}
    ```
  }];
}

def EqualizePass : QuantizerPass<"npu-equalize"> {
  let summary = "Even out the ranges of channels, which share one format (N5)";
  let description = [{
    Amplifies channels that are small but matter, in the constants of the operators
    that compute them, and undoes that in the weights that read them. The model's
    outputs stay the same. It needs at least 8 calibration samples.

    ```mlir
    %s = npu.constant dense<1.0> : tensor<2xf32>
    %h = npu.matmul %x, %w, %s, %b
    ```
    becomes
    ```mlir
    %s = npu.constant dense<[1.2, 30.0]> : tensor<2xf32>
    %h = npu.matmul %x, %w, %s, %b {npu.channel_gains = array<f32: 1.2, 30.0>}
    ```
  }];
}

def ReorderPass : QuantizerPass<"npu-reorder"> {
  let summary = "Sort channels, so that those that matter most share weight blocks";
  let description = [{
    Permutes the channels of tensors between layers, in the constants of the
    operators around them. The model's outputs stay the same. It needs at least 8
    calibration samples.

    ```mlir
    %b = npu.constant dense<[1.0, 2.0, 3.0, ...]>
    %h = npu.matmul %x, %w, %s, %b
    ```
    becomes
    ```mlir
    %b = npu.constant dense<[..., 3.0, 2.0, 1.0]>
    %h = npu.matmul %x, %w, %s, %b {npu.channel_order = array<i64: ..., 2, 1, 0>}
    ```
  }];
}

def AssignFormatsPass : QuantizerPass<"npu-assign-formats"> {
  let summary = "Search for the cheapest formats that meet the goal";
  let description = [{
    Gives a format to the operands of every product and to the tensors stored between
    layers, and inserts a `copy` where an operand cannot be written in its format. It
    fits and measures a few plans, and reports a goal that none of them meets.

    ```mlir
    func.func @f(%x: tensor<1x2x4xf32>)
    %y = npu.matmul %x, %w, %s, %b
    ```
    becomes
    ```mlir
    func.func @f(%x: tensor<1x2x4xf32> {calib.format = !npu.fixed<si8, 5>})
    %y = npu.matmul %x, %w, %s, %b {calib.weights = #calib.weights<formats = [!power, !power1], ...>}
    ```
  }];
}

def FitPass : QuantizerPass<"npu-fit"> {
  let summary = "Round the weights to their formats";
  let description = [{
    Fits each layer to the float model's sums, from the outputs of the quantized
    layers before it. Formats become element types, the `calib` attributes go, and
    the module gets its `npu.tolerances`.

    ```mlir
    func.func @f(%x: tensor<1x2x4xf32> {calib.format = !npu.fixed<si8, 5>})
    %w = npu.constant dense<...> : tensor<1x3x4xf32>
    ```
    becomes
    ```mlir
    func.func @f(%x: tensor<1x2x4x!npu.fixed<si8, 5>>)
    %w = npu.constant dense<...> : tensor<1x3x4xi8> as tensor<1x3x4x!power>
    ```
  }];
}

def CheckOverflowPass : Pass<"npu-check-overflow", "::mlir::ModuleOp"> {
  let summary = "Prove that no accumulator overflows (N8)";
  let description = [{
    Fails on a product of floats, and on one whose heaviest filter, times the
    largest value of its input's format, exceeds the target's accumulators.

    ```mlir
    %y = npu.matmul %x, %w, %s, %b : (tensor<1x1x2x!npu.fixed<si16, 0>>, tensor<1x1x2x!power>, ...
    ```
    stays as it is, or gives
    ```text
    error: layer 'matmul' needs accumulators of 25 bits, and the target's have 24 (N8)
    ```
  }];
}
