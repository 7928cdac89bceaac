// Runs the float model and fitted ones on the samples that are held.
#pragma once

#include "Calibrate/Profile.h"
#include "Measure/Stream.h"

namespace npu::quantizer {

struct Evaluator {
  const QuantizeContext &context;
  const Profile &profile;
  /// The model must not change while it lives.
  Interpreter interpreter;
  /// The fitted samples, then the measured ones.
  llvm::ArrayRef<Inputs> inputs = {};
  /// Needed only to measure, and empty unless the model has states.
  Stream stream = {};

  /// Reads the samples, or gives a diagnostic.
  static mlir::FailureOr<Evaluator> create(const QuantizeContext &context,
                                           const Profile &profile);

  /// Runs the float model, or else a fitted one, and keeps the judgedValues().
  TensorBatch run(llvm::ArrayRef<Inputs> samples,
                  const FittedModel *fitted = nullptr) const;
};

} // namespace npu::quantizer
