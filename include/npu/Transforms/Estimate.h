// What the planner expects of a model, for the passes that run before it.
// Nothing here changes the IR.
#pragma once

#include "npu/Dialect/Npu/Fusion.h"

namespace npu {

/// A cost adds this share of the time on the DRAM bus, even where that overlaps
/// with compute. Traffic is most of the energy, so near ties should go to the
/// choice that has less of it.
inline constexpr double trafficCharge = 0.2;

struct GroupEstimate {
  /// With the charge for `busCycles`.
  double cycles;
  double busCycles;
  /// The cycles if all but its constants were on chip.
  double cyclesOnChip;
  /// Whether the last result goes to DRAM for want of room on chip.
  bool spills;

  double unchargedCycles() const { return cycles - trafficCharge * busCycles; }
};

/// For each group of a legal model; or a diagnostic.
mlir::FailureOr<std::vector<GroupEstimate>>
estimateGroups(mlir::func::FuncOp model, llvm::ArrayRef<FusedGroup> groups,
               const Target &target);

/// For a function of one operator that has the chip to itself: the cycles that
/// its best plan asks of the matrix or the vector unit. Nothing if no tile
/// fits.
std::optional<double> estimateComputeCycles(mlir::func::FuncOp function,
                                            const Target &target);

/// The formats that a product has, or might be given.
struct ProductFormats {
  Format input, weights;
  bool hasTermScales = false;
  /// The channel groups that share a second term.
  int64_t sharers = 1;
};

/// The cycles that a product asks of each part of the machine, with no block
/// skipped and its weights loaded once.
struct ProductEstimate {
  double matrix = 0, output = 0, bus = 0;
  /// Passes a MAC (N7).
  double passes;
  /// Whether its weight blocks are the layer's own, and not widened to fold
  /// positions into channels.
  bool keepsBlocks;
  /// Whether its terms share their blocks (U10), so that none can be skipped.
  bool isSideBySide;
};

/// More channel groups would gain under a decibel each from a shared term.
inline constexpr unsigned maxSharers = 4;

/// Whether the product has such channel groups, and the target room for their
/// sums and weights at once.
bool canShareTerm(ProductOpInterface op, const ProductFormats &formats,
                  const Target &target);

ProductEstimate estimateProduct(ProductOpInterface op,
                                const ProductFormats &formats,
                                const Target &target);

} // namespace npu
