// TOSA as an input.
include "mlir/Pass/PassBase.td"

def ConvertTosaToNpu : Pass<"convert-tosa-to-npu", "::mlir::ModuleOp"> {
  let summary = "Converts a function of TOSA operators to the npu dialect";
  let description = [{
    A full dialect conversion, with a pattern for each supported operator. It folds
    constants and decomposes operators with the ONNX importer's builder. An operator
    whose location has no name gets a numbered layer. A module with no TOSA in it
    stays as it is.

    ```mlir
    %y = tosa.rsqrt %x
    ```
    becomes
    ```mlir
    %0 = npu.elementwise sqrt %x {npu.layer = "rsqrt_0"}
    %1 = npu.constant {npu.layer = "rsqrt_0"} dense<1.0>
    %y = npu.elementwise div %1, %0 {npu.layer = "rsqrt_0"}
    ```
  }];
  let dependentDialects = ["::npu::NpuDialect"];
}
