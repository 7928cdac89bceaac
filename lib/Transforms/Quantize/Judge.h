// Holds a quantized model's noise against the goal.
#pragma once

#include "Attempt.h"

namespace npu::quantizer {

/// Fills in what an attempt says of the criteria. Both walks have reached the
/// model's end with the float model's picks, and have kept the judged values.
void judge(const Study &study, const Walk &reference, const Walk &quantized,
           Attempt &attempt);

} // namespace npu::quantizer
