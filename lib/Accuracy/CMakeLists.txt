npu_library(NpuAccuracy . LINK NpuMachine)
