npu_library(NpuSchedule . MLIR LINK IsaDialect MLIRPass)
