// Finds where a model picks the largest or smallest of some values, as ArgMax
// and TopK do.
#pragma once

#include "Common/Values.h"

namespace npu::quantizer {

/// Importers write each pick as a comparison of the candidates with their
/// maximum or minimum. For such an operator, the candidates; or else null.
mlir::Value candidatesOf(mlir::Operation *op);

/// How a tensor depends on picks.
enum class Selected : uint8_t {
  No,
  /// Another pick is another answer.
  Picked,
  /// It lists the best few, and a near tie only swaps two of them.
  Ranked
};

/// For each tensor that depends on a pick.
llvm::DenseMap<mlir::Value, Selected> findSelected(mlir::Block &body);

} // namespace npu::quantizer
