// How one group is cut into tiles, and what that is expected to cost.
#pragma once

#include "Emitter.h"
#include "Graph.h"

namespace npu::tile {

/// On the first operator of each group, and on that of each tensor kept on
/// chip.
inline constexpr llvm::StringLiteral planAttrName = "npu.plan";
inline constexpr llvm::StringLiteral addressAttrName = "npu.address";

/// Scratch comes in frames of two sizes: an outer one for what several steps
/// share, such as a data block, and an inner one for a single step.
struct Frames {
  int64_t outer = 0;
  int64_t inner = 0;

  /// Two of each, so that one fills while the other is in use.
  int64_t scratch() const { return 2 * (outer + inner); }
};

/// A product's loops, outermost first, are: passes of `pass` channel groups;
/// data blocks; chunks of `chunk` channel groups, which leave for the operators
/// that follow together; slices of the input channels; channel groups of
/// `lanes` channels; runs of weight blocks.
struct Loops {
  int64_t pass = 1;
  int64_t chunk = 1;
  /// Input channels loaded at a time, or 0 for all that the pass needs.
  int64_t slice = 0;
  /// Whether a pass's weights stay in the weight buffer for all data blocks.
  bool keepWeights = false;
};

struct Plan {
  /// For a product, the rows and columns of a data block.
  Shape tile;
  Loops loops = {};
  Frames frames = {};
  /// The interval of the neuron buffer in which the frames lie.
  std::array<int64_t, 2> scratch = {};
  /// What is minimised, which includes the charge for `busCycles`.
  double cycles = 0;
  double busCycles = 0;
  /// A low estimate.
  double instructions = 0;

  mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context) const;
  static std::optional<Plan> fromAttribute(mlir::Attribute attribute);
};

/// A group's first and last tiles overlap only with other groups. Where those
/// can start on rows that are done early, about this much of a tile is still
/// exposed.
inline constexpr double exposedShare = 1.0 / 3;

/// The cycles that some instructions ask of each part of the machine.
struct Demand {
  double load = 0, store = 0, matrix = 0, output = 0, vector = 0;
  /// Data and instruction words.
  double bus = 0;
  /// One after the other, latencies included.
  double serial = 0;
  double instructions = 0;

  static Demand of(const Emitter &emitter);
  void add(const Demand &other, double times);
  /// When the busiest part sets the pace.
  double overlapped() const;
};

/// The quickest plan whose frames fit in `scratch` bytes, given which tensors
/// are on chip.
std::optional<Plan> planGroup(const Graph &graph, const Group &group,
                              int64_t scratch);

/// Gives a diagnostic, with the least size that would do, if some product has
/// no room for any weights.
mlir::LogicalResult checkWeightBuffer(const Graph &graph);

/// Each gives a diagnostic: with the least size that would do, for a graph in
/// which some group has no plan; and for the operator that passes the limit.
mlir::LogicalResult reportNeuronBuffer(const Graph &graph);
mlir::LogicalResult reportInstructions(mlir::Operation *op);

/// Gives a diagnostic for plans and addresses that would change the results.
mlir::LogicalResult verifyPlans(const Graph &graph, llvm::ArrayRef<Plan> plans);

/// Decides which tensors stay on chip, and gives a plan for each group; or a
/// diagnostic with the least buffer size that would do.
mlir::FailureOr<std::vector<Plan>> planModel(Graph &graph);

} // namespace npu::tile
