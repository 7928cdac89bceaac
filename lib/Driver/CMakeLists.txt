npu_library(NpuDriver . MLIR LINK
  NpuData
  NpuDialect
  MLIRPass
  MLIRTransforms
)
