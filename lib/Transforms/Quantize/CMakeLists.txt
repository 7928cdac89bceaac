npu_library(NpuQuantize . MLIR LINK CalibDialect NpuAccuracy NpuData NpuTile MLIRPass)
target_include_directories(NpuQuantize PRIVATE .)
