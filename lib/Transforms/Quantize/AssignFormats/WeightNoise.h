// The products of a model, and the noise that each number of terms leaves.
#pragma once

#include "AssignFormats/Groups.h"
#include "Common/ShortWeights.h"
#include "Fit/Assignment.h"
#include "npu/Interpreter/Blocks.h"

namespace npu::quantizer {

/// One way to round a layer's constant weights.
struct WeightOption {
  WeightFormats formats;
  double noise = 0;
  /// The share of the format's block terms that are used.
  double share = 1;
};

struct PlannedLayer {
  ProductOpInterface op;
  /// Indices of groups. Weights have either a group or options.
  size_t input;
  std::optional<size_t> weights = {};
  /// The fewest passes first, and the most accurate last.
  std::vector<WeightOption> options = {};
};

/// Predicts each block's noise, from the float model's inputs to its layer.
std::vector<PlannedLayer>
predictWeightNoise(const QuantizeContext &context,
                   const Interpreter &interpreter,
                   llvm::ArrayRef<Inputs> inputs, const Profile &profile,
                   llvm::ArrayRef<FormatGroup> groups);

} // namespace npu::quantizer
