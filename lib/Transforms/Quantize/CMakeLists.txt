npu_library(NpuQuantize . MLIR LINK NpuAccuracy NpuData NpuInterpreter MLIRPass)
