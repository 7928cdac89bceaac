// Finds how quiet an input may get before rounding noise drowns the outputs.
#pragma once

#include "Fit/FittedModel.h"

namespace npu::quantizer {

/// Tolerance::leastLevel, or 0 for none. It is 0 for a model with states, whose
/// streams may pause for any time.
float findLeastLevel(const Evaluator &evaluator, const FittedModel &fitted,
                     mlir::BlockArgument input, const Port &port);

} // namespace npu::quantizer
