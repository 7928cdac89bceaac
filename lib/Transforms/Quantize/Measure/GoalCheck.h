// Holds a quantized model's noise against the goal.
#pragma once

#include "Fit/FittedModel.h"

namespace npu::quantizer {

/// Fills in what a fitted model says of the criteria. Both batches have reached
/// the model's end with the float model's picks, and have kept the judged
/// values.
void checkGoal(const Evaluator &evaluator, const TensorBatch &reference,
               const TensorBatch &quantized, FittedModel &fitted);

} // namespace npu::quantizer
