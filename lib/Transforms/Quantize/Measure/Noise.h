// Estimates the noise that a quantized model will have on new samples.
#pragma once

#include "Fit/FittedModel.h"

namespace npu::quantizer {

/// Of one element of a part, on average.
struct Noise {
  double power = 0;
  double disagreement = 0;
  /// Whether the power is that in a stream.
  bool isStreamed = false;

  /// Takes the worse of each figure.
  void raiseTo(const Noise &other);
};

/// For each criterion, the noise of each of its parts.
using Noises = std::vector<std::vector<Noise>>;

/// Whether the quantized model is made to pick what the float one does.
enum class Picks : uint8_t { OfFloatModel, Own };

/// The worst of what the held-out samples show, and of what their errors do
/// when they meet the postprocessing in other samples. Both batches have
/// reached the model's end, and have kept the judged values.
Noises estimateNoise(const Evaluator &evaluator, const TensorBatch &reference,
                     const TensorBatch &quantized, Picks picks);

} // namespace npu::quantizer
