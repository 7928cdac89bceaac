// What a model that computes in float64 loses in the machine's float32.
#pragma once

#include "Profile.h"

namespace npu::quantizer {

/// Refuses a model whose profile shows that it loses too much.
llvm::Error checkNarrowing(const Job &job, const Profile &profile);

/// The noise at the outputs, as a share of what they may have.
double narrowingNoise(const Job &job, const Profile &profile);

} // namespace npu::quantizer
