// A legal model as the tiler sees it: groups of operators that share tiles, and
// the memory that holds the tensors between them.
#pragma once

#include "View.h"
#include "npu/Dialect/Npu/Model.h"

namespace npu::tile {

/// Operators that run together, one tile at a time: any operator, and then
/// elementwise operators and reductions of short rows that follow from it.
struct Group {
  llvm::SmallVector<mlir::Operation *, 2> ops;
  /// What is cut into tiles. Every result broadcasts to it.
  Shape shape;
  /// Whether a reduction needs each tile to be a run of whole rows.
  bool wholeRows = false;

  mlir::Operation *head() const { return ops.front(); }
};

/// A stretch of memory that holds a tensor and all views of it.
struct Root {
  /// The first tensor in it.
  mlir::Value value;
  int64_t bytes;
  int64_t device;
  /// Constants, ports and messages stay in DRAM.
  bool needsDram = false;
  /// The groups that use it, in order.
  llvm::SmallVector<size_t, 4> users = {};
  /// A root that dies as this one is written, and whose address it may take.
  std::optional<size_t> overwrites = {};
  /// Where it lies in the neuron buffer, if it is kept on chip.
  std::optional<int64_t> address = {};
};

class Graph {
public:
  /// Gives a diagnostic for what the machine cannot run.
  static mlir::FailureOr<Graph> build(mlir::func::FuncOp model, Target target);

  Target target;
  std::vector<Group> groups;
  std::vector<Root> roots;

  /// Where a tensor lies; the view's buffer is the number of a root. Null for
  /// one that only its own group uses, which never exists whole.
  const View *placeOf(mlir::Value value) const {
    auto place = places.find(value);
    return place == places.end() ? nullptr : &place->second;
  }

private:
  void formGroups(mlir::func::FuncOp model);
  bool mayJoin(const Group &group, mlir::Operation *op) const;
  void placeTensors(mlir::func::FuncOp model);
  View place(mlir::Value value);
  void findUsers();
  void findOverwrites();

  llvm::DenseMap<mlir::Operation *, size_t> groupOf;
  llvm::DenseMap<mlir::Value, View> places;
};

/// Whether an operator only looks at memory that others fill.
inline bool isView(mlir::Operation *op) {
  return mlir::isa<ReshapeOp, SliceOp, ConcatOp>(op);
}

} // namespace npu::tile
