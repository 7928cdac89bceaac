// The interpreter, both engines and shuffled orders agree on a quantized model.
#pragma once

#include "Inputs/Random.h"
#include "npu/Machine/Program.h"
#include "npu/Transforms/Partition.h"

namespace npu::test {

/// Small, with odd sizes, so that small tensors already take many tiles.
Target randomTarget(Random &random);
void addDevices(Random &random, Target &target);

/// Compiles a module for its own target. Where a buffer is too small, the size
/// that the message names must work.
llvm::Expected<Program> compileWithRoom(mlir::ModuleOp source, Split split);

/// Compiles a module for its own target, and gives the program if every way of
/// running it agrees with the interpreter, and its text with its binary.
llvm::Expected<Program> checkAgreement(mlir::ModuleOp module,
                                       llvm::ArrayRef<HostArray> inputs,
                                       Random &random);

} // namespace npu::test
