// Every dialect and pass of the toolchain.
#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace npu {

void registerDialects(mlir::DialectRegistry &registry);
/// Makes passes and pipelines known by name, for `npu-opt`.
void registerPasses();

} // namespace npu
