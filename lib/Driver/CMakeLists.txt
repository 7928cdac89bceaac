npu_library(NpuDriver . MLIR LINK
  NpuData
  NpuDialect
  NpuPartition
  NpuTile
  NpuAllocate
  NpuSchedule
  NpuExport
  MLIRPass
  MLIRTransforms
)
