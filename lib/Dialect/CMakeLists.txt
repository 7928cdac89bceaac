npu_library(NpuDialect Npu MLIR LINK MLIRFuncDialect MLIRIR MLIRSideEffectInterfaces)
