// Tries plans until one meets the goal on held-out samples.
#pragma once

#include "AssignFormats/Choices.h"
#include "Fit/FittedModel.h"

namespace npu::quantizer {

/// The best of a few plans, fitted. A missed goal is reported on the module: as
/// a warning where the user's own choices stand in its way, and else as an
/// error. In place of that error it may list products that must stay in float,
/// and then the result is of no use.
mlir::FailureOr<FittedModel> search(const Evaluator &evaluator,
                                    const Choices &choices,
                                    std::vector<ProductOpInterface> &inFloat);

} // namespace npu::quantizer
