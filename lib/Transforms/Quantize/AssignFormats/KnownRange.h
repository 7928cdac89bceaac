// The bounds that a tensor has whatever the data.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// From a clamp, from the subtraction of a maximum, or from a narrow integer
/// input that is only moved, converted or offset. A bound that is not known is
/// infinite.
Clamp knownRange(const QuantizeContext &context, mlir::Value value);

} // namespace npu::quantizer
