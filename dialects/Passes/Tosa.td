// TOSA as an input.
include "mlir/Pass/PassBase.td"

def ConvertTosaToNpu : Pass<"convert-tosa-to-npu", "::mlir::ModuleOp"> {
  let summary = "Converts a function of TOSA operators to the npu dialect";
  let description = [{
    Constants are folded and operators decomposed as they are for ONNX. A module
    with no TOSA in it stays as it is.

    ```mlir
    %y = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32}
    ```
    becomes, once simplified,
    ```mlir
    %y = npu.elementwise copy %x clamp [0.0, 6.0]
    ```
  }];
  let dependentDialects = ["::npu::NpuDialect"];
}
