// What a fitted model's logits lose on new samples.
#pragma once

#include "Measure/Evaluator.h"

namespace npu::quantizer {

/// Cautious estimates.
struct LogitLoss {
  /// In nats.
  double divergence;
  /// How often the highest score is not the float model's.
  double disagreement;
};

LogitLoss estimateLogitLoss(const TensorBatch &reference,
                            const TensorBatch &quantized, mlir::Value logits);

} // namespace npu::quantizer
