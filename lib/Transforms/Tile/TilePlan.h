// How one group is cut into tiles, and what that is expected to cost.
#pragma once

#include "Emitter.h"
#include "GroupedModel.h"

namespace npu::tile {

/// Scratch comes in frames of two sizes: an outer one for what several steps
/// share, such as a data block, and an inner one for a single step.
struct Frames {
  int64_t outer = 0;
  int64_t inner = 0;

  /// Two of each, so that one fills while the other is in use.
  int64_t scratch() const { return 2 * (outer + inner); }
};

/// The fields of an #npu.product_plan, which dialects/NpuBase.td explains.
struct ProductLoops {
  /// In channel groups.
  int64_t slab = 1;
  int64_t chunk = 1;
  /// Input channels loaded at a time, or 0 for all that the slab needs.
  int64_t slice = 0;
  bool keepWeights = false;
  int64_t fold = 1;
  int64_t sharers = 1;
};

/// A group's plan and scratch as the search changes them, with their cost.
struct TilePlan {
  /// For a product, the rows and columns of a data block.
  Shape tile;
  ProductLoops loops = {};
  Frames frames = {};
  /// The interval of the neuron buffer in which the frames lie.
  std::array<int64_t, 2> scratch = {};
  /// What is minimised, which includes the charge for `busCycles`.
  double cycles = 0;
  double busCycles = 0;
  /// On the unit that runs the head, as if it never waited for DRAM.
  double computeCycles = 0;
  /// A low estimate.
  double instructions = 0;
};

/// The share of one tile's time that a group pays for starting and ending. Its
/// first load and last store overlap only with the neighbouring groups, which
/// hide most of them by starting on rows that are done early.
inline constexpr double exposedShare = 1.0 / 3;

/// The cycles that some instructions ask of each part of the machine.
struct Workload {
  double load = 0, store = 0, matrix = 0, output = 0, vector = 0;
  /// Data and instruction words.
  double bus = 0;
  /// One after the other, latencies included.
  double serial = 0;
  double instructions = 0;

  static Workload of(const Emitter &emitter);
  void add(const Workload &other, double times);
  /// When the busiest part sets the pace.
  double overlapped() const;
};

/// The quickest plan whose frames fit in `scratch` bytes, given which tensors
/// are on chip.
std::optional<TilePlan> planGroup(const GroupedModel &model,
                                  const FusedGroup &group, int64_t scratch);

/// Gives a diagnostic, with the least size that would do, if some product has
/// no room for any weights.
mlir::LogicalResult checkWeightBuffer(const GroupedModel &model);

/// For a model in which some group has no plan: says which size would do.
mlir::LogicalResult reportNeuronBuffer(const GroupedModel &model);
/// Says that the program passes the limit on instructions at this operator.
mlir::LogicalResult reportInstructions(mlir::Operation *op);

/// Gives a diagnostic for plans and addresses that would change the results.
mlir::LogicalResult verifyPlans(const GroupedModel &model,
                                llvm::ArrayRef<TilePlan> plans);

/// Decides which tensors stay on chip, and gives a plan for each group; or a
/// diagnostic with the least buffer size that would do.
mlir::FailureOr<std::vector<TilePlan>> planModel(GroupedModel &model);

} // namespace npu::tile
