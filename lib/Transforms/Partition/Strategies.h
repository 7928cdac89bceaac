// The ways of cutting up a quantized model.
#pragma once

#include "Splitter.h"
#include "npu/Transforms/Estimate.h"
#include "npu/Transforms/Legalize.h"

namespace npu::partition {

/// Legalizes the model, and gives each of at most `devices` a run of its
/// groups.
mlir::LogicalResult splitIntoStages(mlir::func::FuncOp model,
                                    const Target &target, int64_t devices);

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

/// The runs of groups whose tensors need several bands, and can have enough of
/// them, to fit in `room` bytes. They are ordered by their ends.
std::vector<Chain> findCandidateChains(llvm::ArrayRef<FusedGroup> groups,
                                       int64_t room);
/// The candidates, none overlapping, with which the estimated cycles are
/// fewest.
std::vector<Chain> chooseChains(llvm::ArrayRef<Chain> candidates,
                                llvm::ArrayRef<FusedGroup> groups,
                                llvm::ArrayRef<GroupEstimate> estimates,
                                const Target &target);
void fuseInBands(mlir::func::FuncOp model, llvm::ArrayRef<FusedGroup> groups,
                 llvm::ArrayRef<Chain> chains);

/// Fuses those chains that make the compiled program better, and leaves the
/// model as it is if there are none.
mlir::LogicalResult fuseBands(mlir::func::FuncOp model, const Target &target);

} // namespace npu::partition
