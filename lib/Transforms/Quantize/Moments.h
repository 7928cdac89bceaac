// The statistics of a layer's input windows.
#pragma once

#include "Job.h"

#include "npu/Interpreter/Windows.h"

namespace npu::quantizer {

/// One group of a product, with its input in each sample.
struct WindowSource {
  const ProductShape &shape;
  int64_t group;
  llvm::ArrayRef<const Tensor *> inputs;
  /// The float model's inputs, if the above are not those, and its weights
  /// [filters, depth].
  llvm::ArrayRef<const Tensor *> references = {};
  MatrixView<const float> weights = {};
};

struct Moments {
  int64_t windows = 0;
  std::vector<float> means, variances;
  /// [depth, depth], or empty.
  std::vector<float> covariance;
  /// The sums that the float weights lose by reading these inputs for the float
  /// model's: each filter's mean, and the covariance [depth, filters] with the
  /// window.
  std::vector<float> lossMeans, lossCovariance;
};

/// From as many windows as are worth the time. Covariances are left out unless
/// asked for, and for a layer so deep that they would not fit in memory.
Moments measureMoments(const WindowSource &source, bool withCovariance);

} // namespace npu::quantizer
