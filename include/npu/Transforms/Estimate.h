// What the tiler expects of a model, for the passes that run before it.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu {

/// Time on the DRAM bus counts so much even where it is hidden, since traffic
/// is most of the energy.
inline constexpr double trafficCharge = 0.2;

/// Operators that the tiler runs together, tile by tile.
struct GroupEstimate {
  llvm::SmallVector<mlir::Operation *, 2> ops;
  /// With the charge for `busCycles`.
  double cycles;
  double busCycles;
  /// The same, if all but its constants were on chip.
  double cyclesOnChip;
  /// Whether the last result goes to DRAM for want of room on chip.
  bool spills;
};

/// Legalizes the model, and gives its groups in the order in which they run; or
/// a diagnostic.
mlir::FailureOr<std::vector<GroupEstimate>>
estimateGroups(mlir::func::FuncOp model, const Target &target);

/// Runs an action on the module's model and target, if it has them.
inline mlir::LogicalResult withModel(
    mlir::ModuleOp module,
    llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp, const Target &)>
        action) {
  mlir::FailureOr<mlir::func::FuncOp> model = getModel(module);
  if (failed(model))
    return mlir::failure();
  mlir::FailureOr<Target> target = getTarget(module);
  return failed(target) ? mlir::failure() : action(*model, *target);
}

} // namespace npu
