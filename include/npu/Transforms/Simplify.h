// Rewrites a float model into fewer and cheaper operators.
#pragma once

#include "mlir/Pass/PassManager.h"

namespace npu {

/// The passes between import and quantization, on a module.
void addSimplifyPasses(mlir::OpPassManager &manager);

/// Registers each of them, and all together as --npu-simplify.
void registerSimplifyPasses();

} // namespace npu
