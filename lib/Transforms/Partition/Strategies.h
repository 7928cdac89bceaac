// The ways of cutting up a legal, quantized model that is all on one device.
#pragma once

#include "Splitter.h"
#include "npu/Transforms/Estimate.h"

namespace npu::partition {

/// Gives each of at most `devices` a run of groups.
void splitIntoStages(mlir::func::FuncOp model,
                     llvm::ArrayRef<GroupEstimate> groups, const Target &target,
                     int64_t devices);

/// Divides each layer between at most `devices`.
void splitEachLayer(mlir::func::FuncOp model, const Target &target,
                    int64_t devices);

} // namespace npu::partition
