// Tensors that share one format, and the formats that each may take.
#pragma once

#include "Calibrate/Profile.h"
#include "Common/Approximation.h"

namespace npu::quantizer {

struct Precision {
  Format format;
  /// What it adds at the outputs, as a share of what they may have.
  double noise = 0;
  std::optional<Rescaling> rescaling = {};
  /// Whether products read it with a scale for each row, and not in its format.
  bool scalesRows = false;
};

/// Tensors joined by data movement and max pooling.
struct FormatGroup {
  llvm::SmallVector<mlir::Value> values;
  /// What the products that read it need. With none, it is quantized only to
  /// save memory traffic.
  std::optional<Requirement> requirement;
  /// Narrowest first.
  std::vector<Precision> precisions = {};
};

inline bool isReadByProduct(mlir::Value value) {
  return llvm::any_of(value.getUsers(), llvm::IsaPred<ProductOpInterface>);
}

/// Groups every operand of a product but constant weights, and the tensors that
/// are stored between layers. Inserts a conversion wherever an operand cannot
/// be written in the format that its product needs.
std::vector<FormatGroup> formGroups(const QuantizeContext &context,
                                    Profile &profile);

} // namespace npu::quantizer
