// Shortens sums that are too long for the accumulators (N8).
#pragma once

#include "Job.h"

namespace npu::quantizer {

/// Splits along its input channels each sum that would overflow even in the
/// narrowest formats allowed, and adds the parts in float32.
void splitLongSums(const Job &job);

} // namespace npu::quantizer
