npu_library(NpuTile . MLIR LINK IsaDialect MLIRPass)
