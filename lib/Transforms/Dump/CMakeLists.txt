npu_library(NpuDump . MLIR LINK NpuDialect MLIRPass)
