// The nonlinear end of a model, such as a softmax, a sigmoid or a threshold.
#pragma once

#include "Common/TensorBatch.h"

namespace npu::quantizer {

/// It hides most samples' errors and magnifies a few, so a calibration set
/// says little about which errors matter. The quantizer therefore takes the
/// errors that reach the postprocessing to be alike in all samples.
struct Postprocessing {
  explicit Postprocessing(mlir::Block &body);

  /// In order. No product comes after any of them.
  llvm::SetVector<mlir::Operation *> ops;
  /// The other tensors that they read, constants aside.
  llvm::SetVector<mlir::Value> inputs;
  /// Those among the inputs that a softmax, a sigmoid or the like squashes.
  llvm::DenseSet<mlir::Value> logits;

  /// The samples whose logits are close together are the ones that an error
  /// changes most, and a small set may well have none. So the quantizer
  /// imagines a few, which are real ones with their logits scaled by one of
  /// these.
  static constexpr std::array unsureScales = {0.5F, 0.2F, 0.05F};
  /// Their share of all, beside so many real ones.
  double unsureShare(size_t samples) const;

  bool computes(mlir::Value value) const {
    return ops.contains(value.getDefiningOp());
  }

  /// A batch that has another's inputs to the postprocessing, with its logits
  /// scaled.
  TensorBatch start(const TensorBatch &from, float logitScale = 1) const;
  /// Takes a batch through the postprocessing. With a `guide`, which has been
  /// through it and kept its picks, it makes those picks.
  void run(TensorBatch &batch, const llvm::SetVector<mlir::Value> &kept,
           const TensorBatch *guide = nullptr) const;
};

/// Infinities stay, since they mask classes.
Tensor scaleLogits(const Tensor &logits, float scale);

} // namespace npu::quantizer
