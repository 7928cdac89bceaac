// Compiles a changed copy of a model, to see what the timing model says of it.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringMap.h"

namespace npu::partition {

struct LayerOutcome {
  /// When its last instruction finishes.
  int64_t finish = 0;
  int64_t busCycles = 0;
};

struct Outcome {
  int64_t cycles = 0;
  int64_t interval = 0;
  int64_t busCycles = 0;
  llvm::StringMap<LayerOutcome> layers;
};

/// Gets the copy, and the map from the original's operators to the copy's.
using Change = llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp,
                                                      const mlir::IRMapping &)>;

/// Gives a diagnostic if the copy does not compile.
mlir::FailureOr<Outcome> tryOut(mlir::ModuleOp module, const Target &target,
                                Change change);

} // namespace npu::partition
