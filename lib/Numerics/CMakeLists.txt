npu_library(NpuNumerics . LINK LLVMSupport)
