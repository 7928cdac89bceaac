npu_library(NpuSupport . LINK LLVMSupport)
target_compile_definitions(NpuSupport PRIVATE NPU_VERSION="${PROJECT_VERSION}")
