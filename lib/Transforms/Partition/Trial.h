// Compiles a changed copy of a model, to see what the timing model says of it.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#include "llvm/ADT/StringMap.h"

namespace npu::partition {

struct LayerTiming {
  /// When its last instruction finishes.
  int64_t finish = 0;
  int64_t busCycles = 0;
};

struct TrialResult {
  int64_t cycles = 0;
  int64_t interval = 0;
  int64_t busCycles = 0;
  llvm::StringMap<LayerTiming> layers;
};

using Change = llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp copy)>;

/// Gives a diagnostic if the copy does not compile.
mlir::FailureOr<TrialResult> compileTrial(mlir::ModuleOp module,
                                          const Target &target, Change change);

} // namespace npu::partition
