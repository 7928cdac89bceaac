// Runs a model with its states fed back, where errors may build up.
#pragma once

#include "Calibrate/Criteria.h"

namespace npu::quantizer {

struct Evaluator;
struct FittedModel;

/// For each criterion, a sum for each of its parts.
using Differences = std::vector<std::vector<Difference>>;

/// A few streams side by side, made of the held-out samples in a mixed order.
class Stream {
public:
  /// Runs the float model. The stream is empty if that has no states.
  static Stream record(const Evaluator &evaluator);

  /// Over the stream's second half, by when errors have built up. What follows
  /// a selection is left out.
  Differences compare(const Evaluator &evaluator,
                      const FittedModel &fitted) const;

private:
  /// Where each step has come to.
  std::vector<TensorBatch> steps;
};

} // namespace npu::quantizer
