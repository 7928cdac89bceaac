npu_library(NpuMachine . LINK NpuNumerics)
