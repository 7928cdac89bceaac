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

/// Gives a diagnostic if the shapes alone, in any formats, put the model past
/// the limit on instructions or the target's DRAM. It takes no time, so it runs
/// before quantizing.
mlir::LogicalResult checkProgramSize(mlir::func::FuncOp model,
                                     const Target &target);

} // namespace npu
