// What the float model does on the calibration samples.
#pragma once

#include "Calibrate/Criteria.h"
#include "Calibrate/States.h"

namespace npu::quantizer {

struct TensorProfile {
  /// Each channel's largest magnitude.
  std::vector<float> peaks;
  /// The same, were the sample that has it left out.
  std::vector<float> runnersUp = {};
  /// How many of its elements were not zero, in all samples together.
  std::vector<float> nonzeros = {};
  bool hasNegatives = false, isWhole = true, isFinite = true;
  /// For each channel, the noise at the outputs that a noise of power 1 in each
  /// of its elements makes. Each output's counts as a share of what it may
  /// have.
  std::vector<double> sensitivity = {};
  /// The same for the sums of a product, before its scale and clamp. Each row
  /// of a matrix product counts by the power of its input.
  std::vector<double> sumSensitivity = {};
  /// The same again, for a noise that is equal at all positions of a sample.
  std::vector<double> coherentSensitivity = {};
  /// The same again, for a noise that is as large as each element itself.
  std::vector<double> relativeSensitivity = {};
  /// The sums of squares of those elements.
  std::vector<double> powers = {};
  /// The noise of 8 bits with a scale for each row, where that is allowed. It
  /// changes with the channels' gains, so it is not recorded.
  double rowNoise = 0;

  static TensorProfile of(llvm::ArrayRef<float> values, int64_t channels);
  void addSample(const TensorProfile &sample);
  /// For some of a product's channels: WindowSource::coherence.
  double coherence(int64_t first, int64_t count) const;
  float peak() const { return *llvm::max_element(peaks); }
};

struct Profile {
  /// Each float argument and result, and each constant among tensorOperands().
  llvm::DenseMap<mlir::Value, TensorProfile> tensors;
  std::vector<Criterion> criteria;
  std::vector<State> states;
};

/// A new copy just after `source`, with the same profile and no users.
ElementwiseOp insertCopy(mlir::Value source, Origin origin, Profile &profile);

/// Runs one sample, and also shows `observer` the constants that a Profile has.
std::vector<Tensor> observe(const QuantizeContext &context,
                            const Interpreter &interpreter, Inputs inputs,
                            Interpreter::Observer observer);

/// Ranges come from all samples, and the rest from `inputs`, which are those
/// that are held. Sensitivities are zero. Refuses a sample that breaks one of
/// the model's own checks.
llvm::Expected<Profile> measureProfile(const QuantizeContext &context,
                                       const Interpreter &interpreter,
                                       llvm::ArrayRef<Inputs> inputs);

} // namespace npu::quantizer
