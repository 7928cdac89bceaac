// The bounds that a tensor has whatever the data.
#pragma once

#include "Job.h"

namespace npu::quantizer {

/// From a clamp, or from a narrow integer input that is only moved, converted
/// or offset. A bound that is not known is infinite.
Clamp knownRange(const Job &job, mlir::Value value);

} // namespace npu::quantizer
