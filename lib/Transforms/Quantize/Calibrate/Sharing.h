// Lets compilations of one model on the same data calibrate only once.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// Gives the model the attributes of an earlier calibration that had the same
/// goal and the same sums, if there was one.
bool restoreCalibration(const QuantizeContext &context);
/// Keeps the model's attributes for later compilations, if there will be any.
void shareCalibration(const QuantizeContext &context);

} // namespace npu::quantizer
