npu_library(NpuInterpreter . MLIR LINK NpuDialect)
