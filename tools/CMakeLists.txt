# One executable for each file.
npu_tool(npu-opt MLIR LINK NpuDriver MLIROptLib)
npu_tool(npu-translate MLIR LINK NpuDriver MLIRTranslateLib)
npu_tool(npu-compile MLIR LINK NpuDriver)
npu_tool(npu-run LINK NpuRun)
npu_tool(npu-describe MLIR LINK NpuDriver NpuRtl)
