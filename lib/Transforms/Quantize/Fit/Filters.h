// Turns one layer's float filters into quantized ones.
#pragma once

#include "Calibrate/Profile.h"
#include "Common/ShortWeights.h"
#include "Fit/Assignment.h"

namespace npu::quantizer {

/// Whether a layer's filters are fitted to its inputs. Those that several
/// products share are not, so that they stay shared.
inline bool isFitted(const QuantizeContext &context, ProductOpInterface op) {
  return context.compensates() && op.getWeights().hasOneUse();
}

struct FitInputs {
  /// The layer's input in each fitted sample, as the quantized layers before it
  /// give it and as the float model does. Empty for plain rounding.
  llvm::ArrayRef<const Tensor *> quantized, reference;
  Format format;
  const TensorProfile &result;
};

struct FittedFilters {
  WeightFormat format;
  RoundedWeights weights;
  /// What each filter's sum falls short by, on average.
  std::vector<float> offsets;
};

/// Keeps the weights exactly where the assigned format can. Narrows the format
/// if its sums could overflow.
FittedFilters fitFilters(const QuantizeContext &context, ProductOpInterface op,
                         const WeightFormats &formats, const FitInputs &inputs);

} // namespace npu::quantizer
