// Tries plans until one meets the goal on held-out samples.
#pragma once

#include "AssignFormats/Choices.h"
#include "Fit/FittedModel.h"

namespace npu::quantizer {

/// The best of a few plans, fitted. A missed goal is reported on the module: as
/// a warning where the user's own choices stand in its way, and else as an
/// error.
mlir::FailureOr<FittedModel> search(const Evaluator &evaluator,
                                    const Choices &choices);

} // namespace npu::quantizer
