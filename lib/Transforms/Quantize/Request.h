// Refuses what cannot be quantized, before any time is spent on it.
#pragma once

#include "Job.h"

namespace npu::quantizer {

/// Checks the user's choices against the model's layers. Later stages rely on
/// it.
llvm::Error checkRequest(const Job &job);

} // namespace npu::quantizer
