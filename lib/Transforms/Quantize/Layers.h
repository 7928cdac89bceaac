// The products of a model, and the noise that each number of terms leaves.
#pragma once

#include "Exact.h"
#include "Groups.h"

#include "npu/Interpreter/Windows.h"

namespace npu::quantizer {

/// How filters are cut into blocks, each with its own number of terms.
struct BlockGrid {
  /// The target's weight blocks (U2, U4), whose zero terms the tiler skips.
  BlockGrid(const ProductShape &shape, const Target &target);
  /// One block of everything.
  explicit BlockGrid(const ProductShape &shape);

  int64_t channels, depth;
  /// No block has channels of two such runs.
  int64_t run;
  int64_t lanes, units;

  int64_t columns() const { return llvm::divideCeilSigned(depth, units); }
  int64_t size() const { return of(channels - 1, depth - 1) + 1; }
  int64_t of(int64_t channel, int64_t k) const {
    int64_t row = channel / run * llvm::divideCeilSigned(run, lanes) +
                  channel % run / lanes;
    return row * columns() + k / units;
  }
  /// Each block's share of the weights.
  std::vector<double> shares() const;
};

/// Constant weights, and what the plan may do with them.
struct Filters {
  BlockGrid grid;
  /// From the fewest terms allowed to the most.
  std::vector<Format> formats = {};
  /// For each block, its share, and the noise that it adds in each format.
  std::vector<double> shares = {};
  std::vector<std::array<double, maxTerms>> noise = {};
  std::optional<ShortWeights> exact = {};
};

struct Layer {
  ProductOpInterface op;
  /// Indices of groups. Weights have either a group or filters.
  size_t input;
  std::optional<size_t> weights = {};
  std::optional<Filters> filters = {};
};

/// Whether a layer's filters are fitted to its inputs. Those that several
/// products share are not, so that they stay shared.
inline bool isFitted(const Job &job, ProductOpInterface op) {
  return job.compensates() && op.getWeights().hasOneUse();
}

/// Predicts each block's noise, from the float model's inputs to its layer.
std::vector<Layer> surveyLayers(const Job &job, const Interpreter &interpreter,
                                llvm::ArrayRef<Inputs> inputs,
                                const Profile &profile,
                                llvm::ArrayRef<Group> groups);

/// The terms that the tiler cannot skip in each block: a bit for each.
std::vector<uint8_t> liveTerms(const Tensor &weights, const BlockGrid &grid);

} // namespace npu::quantizer
