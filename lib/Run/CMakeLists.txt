npu_library(NpuRun . LINK NpuData NpuRtl NpuSupport)
