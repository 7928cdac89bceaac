npu_library(NpuDialect Npu MLIR LINK NpuMachine MLIRFuncDialect MLIRIR MLIRSideEffectInterfaces)
npu_library(IsaDialect Isa MLIR LINK NpuDialect)
npu_library(CalibDialect Calib MLIR LINK MLIRIR)
