npu_library(NpuQuantize . MLIR LINK NpuData NpuInterpreter MLIRPass)
