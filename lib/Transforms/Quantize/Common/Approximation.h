// How a quantized model's tensors differ from the float model's, weights aside.
#pragma once

#include "Common/Values.h"

namespace npu::quantizer {

/// Elementwise operators that together are a function of one tensor. Only the
/// last one's result is read by others.
struct Activation {
  mlir::Value input;
  llvm::SmallVector<mlir::Operation *, 4> ops;

  mlir::Value result() const { return ops.back()->getResult(0); }
};

/// An activation, and the function that replaces it (U9).
struct Tabulated {
  Activation activation;
  PiecewiseLinear function;
};

/// A tensor is stored as `value * gain + offset`, so that it fills a
/// fixed-point format. The products that read it undo that.
struct Rescaling {
  float gain = 1, offset = 0;

  float operator()(float value) const { return std::fma(value, gain, offset); }
  float undo(float stored) const { return (stored - offset) / gain; }
  bool operator==(const Rescaling &) const = default;
};

inline const Format &rowFormat() {
  static const Format format = Format::fixed(8, true, 0);
  return format;
}
/// A row's scale takes its peak to the top of that format, and is at least
/// this.
inline constexpr float rowTop = 127, leastRowScale = 1e-30F;
/// Leaves what that format keeps of rows of the given length.
void roundRows(llvm::MutableArrayRef<float> values, size_t length);

struct Approximation {
  /// Of each tensor that does not keep the one of its type.
  llvm::DenseMap<mlir::Value, Format> formats{};
  llvm::DenseMap<mlir::Value, Rescaling> rescalings{};
  /// The tensors that matrix products read in `rowFormat`, with a scale for
  /// each row that is found at run time.
  llvm::DenseSet<mlir::Value> rowScaled{};
  /// By the first operator of each.
  llvm::DenseMap<mlir::Operation *, Tabulated> tables{};

  Format formatOf(mlir::Value value) const {
    return formats.lookup_or(value, npu::formatOf(value));
  }
  /// As a product reads it.
  Format operandFormatOf(mlir::Value value) const {
    return rowScaled.contains(value) ? rowFormat() : formatOf(value);
  }
  /// What is left of a tensor's values. If it is scaled in any way, they come
  /// as floats, with that undone.
  Tensor round(mlir::Value value, std::vector<float> values) const;
};

/// Whether a tensor can have a gain, and perhaps an offset. The tensors that it
/// is moved to and from must share them.
bool allowsRescaling(mlir::Value value, bool withOffset,
                     llvm::function_ref<bool(mlir::Value)> shares);

/// Whether only matrix products read it, as their input, and it has enough
/// rows.
bool allowsRowScales(mlir::Value value);

/// Whether an operator's result is one of its operands' elements as it is.
inline bool passesElementsOn(mlir::Operation *op) {
  auto pool = mlir::dyn_cast_if_present<PoolOp>(op);
  return isMovement(op) ||
         (pool && pool.getKind() != ReduceKind::Sum && !pool.getBounds());
}

} // namespace npu::quantizer
