// A legal model as the tiler sees it: its fused groups, and the memory that
// holds the tensors between them.
#pragma once

#include "TermLayout.h"
#include "View.h"
#include "npu/Dialect/Npu/Fusion.h"

namespace npu::tile {

/// A stretch of memory that holds a tensor and all views of it.
struct Storage {
  /// The tensor that fills it.
  mlir::Value value;
  int64_t bytes;
  int64_t device;
  /// Constants, ports and messages stay in DRAM.
  bool needsDram = false;
  /// The groups that use it, in order.
  llvm::SmallVector<size_t, 4> users = {};
  /// A storage that dies as this one is written, and whose address it may take.
  std::optional<size_t> overwrites = {};
  /// Where it lies in the neuron buffer, if it is kept on chip.
  std::optional<int64_t> address = {};
};

class GroupedModel {
public:
  /// For a function that verifyTileable() accepts. All is in DRAM at first.
  GroupedModel(mlir::func::FuncOp function, std::vector<FusedGroup> groups,
               Target target);

  mlir::func::FuncOp function;
  std::vector<FusedGroup> groups;
  Target target;
  std::vector<Storage> storages;

  /// Where a tensor lies; the view's buffer is the number of a storage. Null
  /// for one that only its own group uses, which never exists whole.
  const View *placeOf(mlir::Value value) const {
    auto place = places.find(value);
    return place == places.end() ? nullptr : &place->second;
  }

  /// Of a product whose terms have their own scales. It is worked out once.
  const TermLayout &termsOf(ProductOpInterface op) const;

private:
  void placeTensors();
  View place(mlir::Value value);
  void findUsers();
  void findOverwrites();

  llvm::DenseMap<mlir::Value, View> places;
  mutable std::map<mlir::Operation *, TermLayout> termLayouts;
};

/// Gives a diagnostic for a model that is not legal, or that the machine cannot
/// run.
mlir::LogicalResult verifyTileable(mlir::func::FuncOp function,
                                   const Target &target);

} // namespace npu::tile
