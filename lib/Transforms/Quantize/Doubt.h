// Allows for what a few held-out samples may have missed.
#pragma once

#include "Noise.h"

namespace npu::quantizer {

/// Raises measured noises to what new samples are unlikely to pass: by how much
/// the errors differ from sample to sample, and towards the plan's prediction,
/// which rests on every position of each layer.
void allowForChance(const Study &study, const Walk &reference,
                    const Walk &quantized, const Attempt &attempt,
                    Noises &noises);

} // namespace npu::quantizer
