// The passes from the quantized npu dialect to instructions with addresses.
// None of them changes a result's bits.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace npu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Backend.h.inc"

inline void addBackendPasses(mlir::OpPassManager &passes) {
  passes.addPass(createLegalize());
  passes.addPass(createPlanTiles());
  passes.addPass(createExpandTiles());
  passes.addPass(createAllocate());
  passes.addPass(createSchedule());
}

} // namespace npu
