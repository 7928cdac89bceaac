npu_library(NpuExport . MLIR LINK IsaDialect MLIRTranslateLib)
