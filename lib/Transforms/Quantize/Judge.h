// Measures a quantized model against the float one.
#pragma once

#include "Attempt.h"
#include "Tail.h"

namespace npu::quantizer {

/// Sums of squares for one sample, on average.
struct Difference {
  double signal = 0, noise = 0;
  /// The share of elements that are equal.
  double agreement = 1;

  double db() const;
};

/// Infinities and NaNs must be the same ones in the same places.
Difference compare(llvm::ArrayRef<const Tensor *> wanted,
                   llvm::ArrayRef<const Tensor *> got);

/// Fills in what an attempt says of the outputs. Both walks have reached the
/// model's end, and have kept the tail's inputs.
void judgeOutputs(const Study &study, const Tail &tail, const Walk &reference,
                  const Walk &quantized, Attempt &attempt);

} // namespace npu::quantizer
