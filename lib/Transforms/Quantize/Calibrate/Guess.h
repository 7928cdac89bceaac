// Stands in for calibration where only timing counts, and running the model
// would take long.
#pragma once

#include "Calibrate/Profile.h"

namespace npu::quantizer {

/// Every tensor is taken to lie within this of zero.
inline constexpr float guessedPeak = 8;

bool shouldGuess(const QuantizeContext &context);
Profile guessProfile(const QuantizeContext &context);

} // namespace npu::quantizer
