npu_library(NpuEmulator . LINK NpuMachine)
