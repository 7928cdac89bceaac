// Tries plans until one meets the goal on held-out samples.
#pragma once

#include "Attempt.h"

namespace npu::quantizer {

/// The attempt to keep. A missed goal is reported on the module: as a warning
/// where the user's own choices stand in its way, and else as an error.
mlir::FailureOr<Attempt> search(const Study &study);

} // namespace npu::quantizer
