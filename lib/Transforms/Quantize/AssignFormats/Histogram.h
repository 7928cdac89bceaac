// The magnitudes that a group of tensors takes, and may take on new samples.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// Magnitudes that stand for all of one sample's, each with the noise that an
/// error of 1 in it would make.
struct Probes {
  std::vector<float> magnitudes;
  std::vector<double> weights;
};

/// Each magnitude counts by its channel's sensitivity.
class Histogram {
public:
  /// Adds a tensor to the histogram of one sample.
  void add(llvm::ArrayRef<float> values, llvm::ArrayRef<double> sensitivity);
  /// Adds such a histogram to that of several.
  void addSample(const Histogram &sample);

  /// The largest finite magnitude.
  float peak() const { return highest; }
  /// For a sample yet unseen, which may pass the peak of the `samples` added.
  Probes probes(size_t samples) const;

private:
  double tailScale() const;

  /// Empty until something is added.
  std::vector<double> bins;
  float highest = 0;
  /// The highest of the samples' peaks, highest first.
  llvm::SmallVector<float> peaks;
};

} // namespace npu::quantizer
