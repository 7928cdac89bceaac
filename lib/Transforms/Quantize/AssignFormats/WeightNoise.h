// The products of a model, and the noise that each number of terms leaves.
#pragma once

#include "AssignFormats/Groups.h"
#include "Common/Blocks.h"
#include "Common/ShortWeights.h"

namespace npu::quantizer {

/// Constant weights, and what the plan may do with them.
struct WeightChoices {
  BlockGrid grid;
  /// From the fewest terms allowed to the most.
  std::vector<Format> formats = {};
  /// For each block, its share, and the noise that it adds in each format.
  std::vector<double> shares = {};
  std::vector<std::array<double, maxTerms>> noise = {};
  std::optional<ShortWeights> exact = {};
};

struct PlannedLayer {
  ProductOpInterface op;
  /// Indices of groups. Weights have either a group or filters.
  size_t input;
  std::optional<size_t> weights = {};
  std::optional<WeightChoices> filters = {};
};

/// Predicts each block's noise, from the float model's inputs to its layer.
std::vector<PlannedLayer>
predictWeightNoise(const QuantizeContext &context,
                   const Interpreter &interpreter,
                   llvm::ArrayRef<Inputs> inputs, const Profile &profile,
                   llvm::ArrayRef<FormatGroup> groups);

} // namespace npu::quantizer
