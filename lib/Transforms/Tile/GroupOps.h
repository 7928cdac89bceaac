// Between the tiler's groups and plans, and the IR that records them.
#pragma once

#include "TilePlan.h"

namespace npu::tile {

/// Moves each group into an npu.group with its plan, and gives each tensor that
/// stays on chip an npu.placement.
void writeGroups(const GroupedModel &model, llvm::ArrayRef<TilePlan> plans);

/// What the npu.group operators of a module held, in their order.
struct RecordedGroups {
  std::vector<llvm::SmallVector<mlir::Operation *, 2>> ops;
  std::vector<TilePlan> plans;
};

/// The first step in lowering groups: puts their operators in their place, so
/// that each tensor is one value, inside its group and out.
RecordedGroups inlineGroups(mlir::ModuleOp module);

/// The model with those groups and with its placements. Gives a diagnostic
/// unless each operator that computes is in a group that can hold it.
mlir::FailureOr<GroupedModel> readGroups(mlir::func::FuncOp function,
                                         const RecordedGroups &recorded,
                                         const Target &target);

} // namespace npu::tile
