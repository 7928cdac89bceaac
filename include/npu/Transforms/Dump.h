// Makes the results of source layers outputs of the model.
#pragma once

#include "mlir/Pass/Pass.h"

namespace npu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Dump.h.inc"

} // namespace npu
