// The formats that --npu-assign-formats gives a model, and --npu-fit rounds to.
#pragma once

#include "Calibrate/Profile.h"
#include "Common/Codebook.h"
#include "Common/TensorBatch.h"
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

struct FormatAssignment {
  TensorBatch::Formats tensors = TensorBatch::Formats();
  llvm::DenseMap<mlir::Operation *, WeightFormats> weights{};
  /// The activations that are replaced by tables, by their first operators.
  TensorBatch::Tables tables = TensorBatch::Tables();
  /// As a share of what the goal allows.
  double predictedNoise = 0;

  Format formatOf(mlir::Value value) const {
    return tensors.lookup_or(value, npu::formatOf(value));
  }

  /// As attributes of the model; and from those, or else a diagnostic.
  void record(const QuantizeContext &context) const;
  static mlir::FailureOr<FormatAssignment> read(const QuantizeContext &context,
                                                const Profile &profile);
};

} // namespace npu::quantizer
