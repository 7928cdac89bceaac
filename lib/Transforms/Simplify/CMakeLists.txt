npu_library(NpuSimplify . MLIR LINK NpuInterpreter MLIRPass MLIRTransforms)
