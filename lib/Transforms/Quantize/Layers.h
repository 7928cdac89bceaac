// The products of a model, and the noise that each number of terms leaves.
#pragma once

#include "Blocks.h"
#include "Exact.h"
#include "Groups.h"

namespace npu::quantizer {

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

} // namespace npu::quantizer
