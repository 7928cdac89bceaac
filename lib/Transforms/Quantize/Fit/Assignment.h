// The formats that --npu-assign-formats gives a model, and --npu-fit rounds to.
#pragma once

#include "Common/Blocks.h"
#include "Common/TensorBatch.h"

namespace npu::quantizer {

/// Of a product's constant weights.
struct WeightFormats {
  BlockGrid grid;
  /// From the fewest terms to the most, and for each block an index into them.
  std::vector<Format> formats;
  std::vector<uint8_t> blocks;
  /// Whether they are ShortWeights, which the last format holds with no error.
  bool isExact;
};

struct FormatAssignment {
  TensorBatch::Formats tensors = TensorBatch::Formats();
  llvm::DenseMap<mlir::Operation *, WeightFormats> weights{};
  /// As a share of what the goal allows.
  double predictedNoise = 0;

  Format formatOf(mlir::Value value) const {
    return tensors.lookup_or(value, npu::formatOf(value));
  }

  /// As attributes of the model; and from those, or else a diagnostic.
  void record(const QuantizeContext &context) const;
  static mlir::FailureOr<FormatAssignment> read(const QuantizeContext &context);
};

} // namespace npu::quantizer
