// Rebuilds a model from parts of its operators, each on some device.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#include "mlir/IR/Builders.h"

#include <map>

namespace npu::partition {

/// Elements `begin` to `end` along one axis of a tensor; or all of it.
struct TensorPart {
  std::optional<size_t> axis = {};
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  auto operator<=>(const TensorPart &) const = default;
};

/// A part of one of the model's tensors, and the value that holds it.
struct ComputedPart {
  TensorPart part;
  mlir::Value value;
};

/// Rows are the second axis, both of images and of matrices.
inline constexpr size_t rowAxis = 1;

/// Whether the parts of an operator's result along an axis can be computed
/// apart, to the same bits.
bool canSplit(mlir::Operation *op, size_t axis);

/// What a part of an operator's result needs of an operand.
TensorPart neededBy(mlir::OpOperand &use, TensorPart part);

/// A copy of an operator that computes a part of its result, given what
/// neededBy() says of each operand.
mlir::Operation *createPart(mlir::OpBuilder &builder, mlir::Operation *op,
                            TensorPart part, mlir::ValueRange operands);

/// Shrinks a box to what it has in common with `part`.
void narrow(Shape &offsets, Shape &sizes, TensorPart part);

/// How a convolution's or a pooling's windows slide down the rows.
std::optional<WindowAxis> rowWindowOf(mlir::Operation *op);

/// The bytes of what two parts of a tensor have in common.
int64_t sharedBytes(mlir::Value tensor, TensorPart a, TensorPart b);

/// New operators go after the old ones, which finish() removes.
class Splitter {
public:
  explicit Splitter(mlir::func::FuncOp model);

  /// The model's own operators, constants apart.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  /// What has been computed of a tensor, in order. Nothing for a constant.
  llvm::ArrayRef<ComputedPart> piecesOf(mlir::Value tensor) const;
  /// The device of its first piece.
  int64_t homeOf(mlir::Value tensor) const;

  /// Computes the next part of an operator's result, fetching what it needs.
  void compute(mlir::Operation *op, TensorPart part, int64_t device);
  void finish();

private:
  mlir::Value fetch(mlir::Value tensor, TensorPart part, int64_t device,
                    Origin origin);
  mlir::Value bring(mlir::Value tensor, const ComputedPart &piece,
                    TensorPart part, int64_t device, Origin origin);
  mlir::Value cutConstant(ConstantOp constant, TensorPart part);
  mlir::Value onDevice(mlir::Operation *op, int64_t device);

  mlir::func::FuncOp model;
  mlir::OpBuilder builder;
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<ComputedPart, 1>> pieces;
  std::map<std::tuple<void *, TensorPart, int64_t>, mlir::Value> fetched;
};

} // namespace npu::partition
