// The whole pipeline as one pass, and the passes that frame its stages.
include "mlir/Pass/PassBase.td"

def PipelinePass : Pass<"npu-pipeline", "::mlir::ModuleOp"> {
  let summary = "Run every pass that npu-compile runs";
  let description = [{
    Takes a model from whichever stage it is at to instructions with addresses.
    `lib/Driver/Pipeline.cpp` lists the passes. The options are the flags of
    `npu-compile`, with each value of `layer` in braces.

    ```mlir
    func.func @main(%x: tensor<1x2x4xf32>) -> tensor<1x2x3xf32> { ... }
    ```
    becomes
    ```mlir
    isa.program { ... }
    ```
  }];
}

def SetTargetPass : Pass<"npu-set-target", "::mlir::ModuleOp"> {
  let summary = "Record the machine to compile for";
  let description = [{
    Its options are `target`, `devices` and `set`, which act in that order on the
    target that the module has. With `set=lanes=8`,

    ```mlir
    module { ... }
    ```
    becomes
    ```mlir
    module attributes {npu.target = #npu.target<name = "custom", lanes = 8>} { ... }
    ```
  }];
}

def VerifyStagePass : Pass<"npu-verify-stage", "::mlir::ModuleOp"> {
  let summary = "Check that only what is legal after a stage is left";
  let description = [{
    | stage | legal |
    |---|---|
    | `float` | one function of `npu` operators |
    | `quantized` | the same, with no product of floats and no `calib` attribute |
    | `isa` | an `isa.program` whose buffers have addresses |

    With `stage=isa`,

    ```mlir
    %0 = isa.buffer neuron 64
    ```
    gives
    ```text
    error: 'isa.buffer' op is not legal after the isa stage
    ```
  }];
  let options = [
    Option<"stageName", "stage", "std::string", "", "float, quantized or isa">,
  ];
}
