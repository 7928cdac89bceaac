// Refuses what cannot be quantized, before any time is spent on it.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// Checks the user's choices against the model's layers.
llvm::Error checkOptions(const QuantizeContext &context);
/// Checks that the layers themselves can be quantized.
llvm::Error checkLayers(const QuantizeContext &context);
/// Whether the user named a format, or gave a budget.
bool limitsFormats(const QuantizeOptions &options);

} // namespace npu::quantizer
