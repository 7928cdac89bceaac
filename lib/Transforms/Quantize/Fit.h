// Turns one layer's float filters into quantized ones.
#pragma once

#include "Layers.h"

namespace npu::quantizer {

struct FitInputs {
  /// The layer's input in each fitted sample, as the quantized layers before it
  /// give it and as the float model does. Empty for plain rounding.
  llvm::ArrayRef<const Tensor *> quantized, reference;
  Format format;
  const TensorProfile &result;
};

struct FittedFilters {
  RoundedWeights weights;
  /// What each filter's sum falls short by, on average.
  std::vector<float> offsets;
};

/// Keeps the weights exactly where the planned format can. Narrows the format
/// if its sums could overflow.
FittedFilters fitFilters(const Job &job, ProductOpInterface op,
                         const Filters &filters, llvm::ArrayRef<uint8_t> blocks,
                         const FitInputs &inputs);

} // namespace npu::quantizer
