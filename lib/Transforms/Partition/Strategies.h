// The ways of cutting up a quantized model.
#pragma once

#include "Splitter.h"
#include "npu/Transforms/Estimate.h"

namespace npu::partition {

/// Gives each of at most `devices` a run of groups.
void splitIntoStages(mlir::func::FuncOp model,
                     llvm::ArrayRef<GroupEstimate> groups, const Target &target,
                     int64_t devices);

/// Divides each layer between at most `devices`.
void splitEachLayer(mlir::func::FuncOp model, const Target &target,
                    int64_t devices);

/// Groups `begin` to `end`, run in so many bands of rows.
struct Chain {
  size_t begin = 0;
  size_t end = 0;
  int64_t bands = 1;

  auto operator<=>(const Chain &) const = default;
};

/// The chains that promise to save cycles, if a band may take `room` bytes.
std::vector<Chain> findChains(llvm::ArrayRef<GroupEstimate> groups,
                              const Target &target, int64_t room);
void fuseInBands(mlir::func::FuncOp model, llvm::ArrayRef<GroupEstimate> groups,
                 llvm::ArrayRef<Chain> chains);

/// Fuses those chains that make the compiled program better.
mlir::LogicalResult fuseBands(mlir::func::FuncOp model, const Target &target);

} // namespace npu::partition
