// Sorts channels, so that those that matter most share their weight blocks.
#pragma once

#include "Profile.h"

namespace npu::quantizer {

/// Permutes the channels of tensors between layers, in the constants of the
/// operators around them. The model's outputs stay the same, and `profile`
/// stays true.
void reorderChannels(const Job &job, Profile &profile);

} // namespace npu::quantizer
