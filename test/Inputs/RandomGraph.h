// Random quantized models of the npu dialect.
#pragma once

#include "Inputs/Random.h"
#include "npu/Dialect/Npu/Model.h"

namespace npu::test {

struct RandomGraph {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// A sample on which the formats were chosen, so that few values saturate.
  std::vector<HostArray> inputs;
};

/// Any operators, or windows and elementwise ones on a tall image, which the
/// compiler may fuse in bands of rows.
enum class Family : uint8_t { Any, Chain };

RandomGraph randomGraph(Random &random, const Target &target, Family family,
                        mlir::MLIRContext *context);

} // namespace npu::test
