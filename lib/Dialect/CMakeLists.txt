npu_library(NpuDialect Npu MLIR LINK NpuMachine MLIRFuncDialect MLIRIR MLIRSideEffectInterfaces)
