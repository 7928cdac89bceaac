// Works out what data unlike the calibration data would cost, for the emulator
// to watch for.
#pragma once

#include "Fit/FittedModel.h"

namespace npu::quantizer {

/// For each input and layer that can saturate, and each input that can be too
/// quiet.
std::vector<Tolerance> findTolerances(const Evaluator &evaluator,
                                      const FittedModel &fitted);

} // namespace npu::quantizer
