// The nonlinear end of a model, such as a softmax or a sigmoid.
#pragma once

#include "Job.h"

#include "llvm/ADT/SetVector.h"

namespace npu::quantizer {

/// A tail hides most samples' errors and magnifies a few, so a calibration set
/// says little about which errors matter. The quantizer therefore takes the
/// errors that reach the tail to be alike in all samples.
struct Tail {
  explicit Tail(mlir::Block &body);

  /// In order. No product comes after any of them.
  llvm::SetVector<mlir::Operation *> ops;
  /// The other tensors that they read, constants aside.
  llvm::SetVector<mlir::Value> inputs;
};

} // namespace npu::quantizer
