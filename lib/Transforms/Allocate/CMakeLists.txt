npu_library(NpuAllocate . MLIR LINK IsaDialect MLIRPass)
