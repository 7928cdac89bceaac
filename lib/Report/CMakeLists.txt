npu_library(NpuReport . LINK NpuMachine)
