npu_library(NpuQuantize . MLIR LINK CalibDialect NpuAccuracy NpuData NpuEntries NpuPartition MLIRPass)
target_include_directories(NpuQuantize PRIVATE .)
