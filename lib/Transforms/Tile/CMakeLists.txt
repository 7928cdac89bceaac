npu_library(NpuTile . MLIR LINK IsaDialect NpuInterpreter MLIRPass)
