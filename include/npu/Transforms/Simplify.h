// Rewrites a float model into fewer and cheaper operators.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace npu {

#define GEN_PASS_DECL
#include "npu/Passes/Simplify.h.inc"

/// The passes between import and quantization, on a module.
void addSimplifyPasses(mlir::OpPassManager &manager);

/// Registers each of them, and all together as --npu-simplify.
void registerSimplifyPasses();

} // namespace npu
