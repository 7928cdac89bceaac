// The passes that choose number formats, and check them.
include "mlir/Pass/PassBase.td"

def QuantizePass : Pass<"npu-quantize", "::mlir::ModuleOp"> {
  let summary = "Choose number formats from calibration data, and round weights";
  let description = [{
    Gives the operands of every product, and the tensors stored between layers,
    the cheapest formats that meet the goal. It changes types and constants, and
    inserts a `copy` where an operand cannot be written in its format.

    ```mlir
    %y = npu.matmul %x, %w, %s, %b : (tensor<1x2x4xf32>, tensor<1x3x4xf32>, ...
    ```
    becomes
    ```mlir
    %y = npu.matmul %x, %w, %s, %b
        : (tensor<1x2x4x!npu.fixed<si8, 5>>, tensor<1x3x4x!power>, ...
    ```
  }];
  let options = [
    Option<"calib", "calib", "std::string", "", "Calibration data, or `random`">,
    Option<"weights", "weights", "std::string", "", "power3 to power8, fixed8 or fixed16">,
    Option<"activations", "activations", "std::string", "", "As for weights">,
    Option<"terms", "terms", "unsigned", "0", "Terms of power data, 1 to 4">,
    Option<"table", "table", "std::string", "", "NAME[:offset=X,step=Y], or a file">,
    Option<"rounding", "rounding", "std::string", "", "Convert plainly, by this mode">,
    Option<"minDb", "min-db", "double", "0", "The ratio that every output must reach">,
    Option<"maxPasses", "max-passes", "double", "0", "The most passes a MAC">,
    ListOption<"layers", "layer", "std::string", "One layer's formats: {NAME:terms=3,...}">,
    Option<"printLayers", "print-layers", "bool", "false", "Print each layer's formats and error">,
  ];
}

def CheckOverflowPass : Pass<"npu-check-overflow", "::mlir::ModuleOp"> {
  let summary = "Prove that no accumulator overflows (N8)";
  let description = [{
    Fails on a product of floats, and on one whose heaviest filter, times the
    largest value of its input's format, exceeds the target's accumulators.
  }];
}
