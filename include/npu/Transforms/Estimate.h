// What the tiler expects of a model, for the passes that run before it.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu {

/// Operators that the tiler runs together, tile by tile.
struct GroupEstimate {
  llvm::SmallVector<mlir::Operation *, 2> ops;
  double cycles;
  /// Whether the last result goes to DRAM for want of room on chip.
  bool spills;
};

/// Legalizes the model, and gives its groups in the order in which they run; or
/// a diagnostic.
mlir::FailureOr<std::vector<GroupEstimate>>
estimateGroups(mlir::func::FuncOp model, const Target &target);

} // namespace npu
