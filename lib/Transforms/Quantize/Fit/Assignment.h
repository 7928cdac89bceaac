// The formats that --npu-assign-formats gives a model, and --npu-fit rounds to.
#pragma once

#include "Calibrate/Profile.h"
#include "Common/Approximation.h"
#include "Common/Codebook.h"
#include "npu/Interpreter/Blocks.h"

namespace npu::quantizer {

/// Of a product's constant weights.
struct WeightFormats {
  BlockGrid grid;
  WeightFormat format;
  /// How many of its terms each block has.
  std::vector<uint8_t> terms;
  /// Whether they are ShortWeights, which the format holds with no error.
  bool isExact = false;
};

struct FormatAssignment : Approximation {
  llvm::DenseMap<mlir::Operation *, WeightFormats> weights{};
  /// As a share of what the goal allows.
  double predictedNoise = 0;

  /// As attributes of the model; and from those, or else a diagnostic.
  void record(const QuantizeContext &context) const;
  static mlir::FailureOr<FormatAssignment> read(const QuantizeContext &context,
                                                const Profile &profile);
};

} // namespace npu::quantizer
