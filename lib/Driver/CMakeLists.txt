npu_library(NpuDriver . MLIR LINK
  NpuData
  NpuDialect
  NpuTile
  NpuAllocate
  NpuSchedule
  NpuExport
  MLIRPass
  MLIRTransforms
)
