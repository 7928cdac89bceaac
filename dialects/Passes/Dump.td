// Looking inside a model.
include "mlir/Pass/PassBase.td"

def DumpLayers : Pass<"npu-dump-layers", "::mlir::ModuleOp"> {
  let summary = "Makes the results of source layers outputs of the model";
  let description = [{
    Each new output has its layer's name, with `__` for `..`, and the shape that the
    tensor has on the device, with the quantizer's scaling and order of channels
    undone. Run after quantizing, it changes no bit of any other output.

    ```mlir
    %features = npu.conv %image, ... {npu.layer = "conv1"}
    return %scores
    ```
    becomes, with `layers=conv1`,
    ```mlir
    %features = npu.conv %image, ... {npu.layer = "conv1"}
    return %scores, %features
    ```
  }];
  let options = [
    ListOption<"layers", "layers", "std::string", "The layers' names, or `all`">,
  ];
}
