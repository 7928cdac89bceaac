npu_library(NpuDriver . MLIR LINK
  NpuSupport
  NpuData
  NpuDialect
  NpuImport
  NpuSimplify
  NpuPartition
  NpuQuantize
  NpuDump
  NpuTile
  NpuAllocate
  NpuSchedule
  NpuExport
  NpuReport
  MLIRParser
  MLIRPass
  MLIRTransforms
)
