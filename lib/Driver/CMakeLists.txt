npu_library(NpuDriver . MLIR LINK
  NpuData
  NpuDialect
  NpuPartition
  NpuQuantize
  NpuTile
  NpuAllocate
  NpuSchedule
  NpuExport
  MLIRPass
  MLIRTransforms
)
