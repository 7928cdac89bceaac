// Where a tensor's elements lie, after reshapes and transposes not yet done.
#pragma once

#include "npu/Numerics/Permutation.h"

namespace npu::frontend {

/// The tensor's row-major index is a mixed-radix number, each of whose digits
/// has its own stride in storage. A reshape leaves that as it is, and a
/// transpose reorders the digits. Not for empty tensors.
class StorageOrder {
public:
  /// Whether storage is in row-major order.
  bool isPlain() const { return digits.size() <= 1; }

  /// This and `factors` give nothing if one digit spans parts of two axes.
  std::optional<StorageOrder>
  transposed(llvm::ArrayRef<int64_t> shape,
             llvm::ArrayRef<int64_t> permutation) const;
  /// The sizes of each axis's digits. An axis of size 1 has none.
  std::optional<llvm::SmallVector<Shape>>
  factors(llvm::ArrayRef<int64_t> shape) const;
  /// The axes, from the outermost in storage to the innermost. One of size 1
  /// follows the axis before it.
  Shape order(llvm::ArrayRef<int64_t> shape) const;
  /// Whether a transpose to `order(shape)` makes it plain.
  bool isPermutationOf(llvm::ArrayRef<int64_t> shape) const;

  /// The layout of the storage within the tensor.
  StorageOrder inverse() const;
  /// The shape with an axis for each digit.
  Shape sizes() const;

  bool operator==(const StorageOrder &) const = default;

private:
  struct Digit {
    int64_t size;
    int64_t stride;
    bool operator==(const Digit &) const = default;
  };
  using Digits = llvm::SmallVector<Digit, 4>;

  std::optional<llvm::SmallVector<Digits>>
  split(llvm::ArrayRef<int64_t> shape) const;

  /// Outermost first. None has size 1, or could merge with its neighbour.
  Digits digits;
};

} // namespace npu::frontend
