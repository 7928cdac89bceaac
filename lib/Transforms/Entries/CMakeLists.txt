npu_library(NpuEntries . MLIR LINK NpuData NpuInterpreter MLIRPass)
