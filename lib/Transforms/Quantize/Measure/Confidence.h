// Allows for what a few held-out samples may have missed.
#pragma once

#include "Measure/Noise.h"

namespace npu::quantizer {

/// Raises measured noises to what new samples are unlikely to pass: by how much
/// the errors differ from sample to sample, and towards the plan's prediction,
/// which rests on every position of each layer.
void addConfidenceMargin(const Evaluator &evaluator,
                         const TensorBatch &reference,
                         const TensorBatch &quantized,
                         const FittedModel &fitted, Noises &noises);

} // namespace npu::quantizer
