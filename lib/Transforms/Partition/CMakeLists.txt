npu_library(NpuPartition . MLIR LINK NpuTile NpuAllocate NpuSchedule)
