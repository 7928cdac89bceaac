// The values that a group of tensors takes, and may take on new samples.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// Values that stand for all of one sample's, each with the noise that an error
/// of 1 in it would make.
struct Probes {
  std::vector<float> values;
  std::vector<double> weights;
};

/// Each value counts by its channel's sensitivity.
class Histogram {
public:
  /// Adds a tensor to the histogram of one sample.
  void add(llvm::ArrayRef<float> values, llvm::ArrayRef<double> sensitivity);
  /// Adds such a histogram to that of several.
  void addSample(const Histogram &sample);

  /// From the least finite value to the greatest, with zero among them.
  Clamp range() const { return {-sides[1].highest, sides[0].highest}; }
  float peak() const { return std::max(sides[0].highest, sides[1].highest); }
  /// For a sample yet unseen, which may pass the range of the `samples` added.
  Probes probes(size_t samples) const;

private:
  /// The magnitudes of the positive values, or of the negative ones.
  struct Side {
    /// Empty until something is added.
    std::vector<double> bins;
    float highest = 0;
    /// The highest of the samples' peaks, highest first.
    llvm::SmallVector<float> peaks;

    void addSample(const Side &sample);
    double tailScale() const;
    void addProbes(size_t samples, float sign, Probes &all) const;
  };

  std::array<Side, 2> sides;
};

} // namespace npu::quantizer
