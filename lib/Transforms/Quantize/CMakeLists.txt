npu_library(NpuQuantize . MLIR LINK CalibDialect NpuAccuracy NpuData NpuPartition MLIRPass)
target_include_directories(NpuQuantize PRIVATE .)
