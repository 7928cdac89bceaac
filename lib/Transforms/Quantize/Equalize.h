// Evens out the ranges of channels, which share one point (N5).
#pragma once

#include "Profile.h"

namespace npu::quantizer {

/// Amplifies channels that are small but matter, in the constants of the
/// operators that make them, and undoes that in those that read them. The
/// model's outputs stay the same, and `profile` stays true.
void equalizeChannels(const Job &job, Profile &profile);

} // namespace npu::quantizer
