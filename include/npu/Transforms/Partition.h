// The passes that cut layers into parts: over devices, and over time. Neither
// changes a result's bits.
#pragma once

#include "npu/Support/EnumNames.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace npu {

/// What several devices are for: more results a second, or each one sooner.
enum class Split : uint8_t { Pipeline, Latency };
constexpr auto enumNames(Split) { return std::array{"pipeline", "latency"}; }

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Partition.h.inc"

inline void addPartitionPasses(mlir::OpPassManager &passes, Split split) {
  passes.addPass(createPartition({split}));
  passes.addPass(createFuseBands());
}

/// Compiles a quantized module, and gives its cycles; or a diagnostic.
mlir::FailureOr<int64_t> countCycles(mlir::ModuleOp module, Split split);

} // namespace npu
