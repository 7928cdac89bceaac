find_library(ZIP_LIBRARY zip REQUIRED)
npu_library(NpuData . LINK NpuNumerics NpuSupport ${ZIP_LIBRARY})
