// The statistics of a layer's input windows.
#pragma once

#include "Common/Context.h"

#include "npu/Interpreter/Windows.h"

namespace npu::quantizer {

/// The input of a product in each sample.
class LayerInputs {
public:
  LayerInputs(const ProductShape &shape,
              llvm::ArrayRef<const Tensor *> tensors);

  int64_t samples() const { return std::ssize(tensors); }
  /// Some of a group's windows, numbered through all samples, as rows. Rows are
  /// padded, so that a column does not fall in one set of the cache.
  MatrixView<float> windows(int64_t group, llvm::ArrayRef<int64_t> numbers,
                            std::vector<float> &storage) const;
  /// Each sample's mean window, as a row.
  MatrixView<float> meanWindows(int64_t group,
                                std::vector<float> &storage) const;

  const ProductShape &shape;

private:
  std::vector<const Tensor *> tensors;
  Codec codec;
  /// [samples, taps, input channels].
  std::vector<float> means;
};

/// One group of a product.
struct WindowSource {
  const LayerInputs &inputs;
  int64_t group;
  /// How much more an error costs where it is the same all over a sample, as it
  /// does before a global pool.
  double coherence;
  /// The float model's inputs, if the above are not those, and its weights
  /// [filters, depth].
  const LayerInputs *references = nullptr;
  MatrixView<const float> weights = {};
};

/// Second moments are those of all windows, plus `coherence` times those of the
/// samples' mean windows.
struct Moments {
  std::vector<float> means, variances;
  /// Each variance times depth / observations, which is large where chance may
  /// have made it.
  std::vector<float> doubts;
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
