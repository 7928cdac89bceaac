// The one rule for which operators share their tiles. It reads only shapes,
// formats and the target, so it answers for a float model too.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu {

/// Operators that run together, one tile at a time: a head, which is any
/// operator that computes, and then elementwise operators and reductions of
/// short rows that follow from it. `--npu-plan` makes an npu.group of each.
struct FusedGroup {
  FusedGroup(mlir::Operation *head, const Target &target);

  /// Whether an operator can work on this group's tiles.
  bool mayAdd(mlir::Operation *op, const Target &target) const;
  void add(mlir::Operation *op, const Target &target);

  mlir::Operation *head() const { return ops.front(); }
  mlir::Value lastResult() const { return ops.back()->getResult(0); }

  llvm::SmallVector<mlir::Operation *, 2> ops;
  /// What is cut into tiles. Every result broadcasts to it.
  Shape shape;
  /// Whether a reduction needs each tile to be a run of whole rows.
  bool wholeRows = false;
};

/// False for constants, and for reshapes, slices and concatenations, which are
/// views of memory that other operators fill.
bool needsGroup(mlir::Operation *op);

/// The model's groups, in the order in which they run. It changes no IR.
std::vector<FusedGroup> findFusedGroups(mlir::func::FuncOp model,
                                        const Target &target);

/// The tensors that only their own group reads. They exist a tile at a time,
/// and are never stored.
llvm::DenseSet<mlir::Value> findFusedTensors(llvm::ArrayRef<FusedGroup> groups);

/// For each operator of the groups, the number of its group.
llvm::DenseMap<mlir::Operation *, size_t>
numberByGroup(llvm::ArrayRef<FusedGroup> groups);

} // namespace npu
