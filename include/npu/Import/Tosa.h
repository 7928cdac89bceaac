// Reads the TOSA dialect into the npu dialect.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace npu {

/// Lets a context parse what TOSA's producers write.
void registerTosaInput(mlir::DialectRegistry &registry);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Tosa.h.inc"

} // namespace npu
