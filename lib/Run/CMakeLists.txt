npu_library(NpuRun . LINK NpuData NpuEmulator NpuSupport)
