npu_library(NpuQuantize . MLIR LINK CalibDialect NpuAccuracy NpuData NpuInterpreter MLIRPass)
target_include_directories(NpuQuantize PRIVATE .)
