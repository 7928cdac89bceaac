// Rebuilds a model from parts of its operators, each on some device.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#include "mlir/IR/Builders.h"

#include <map>

namespace npu::partition {

/// Elements `begin` to `end` along one axis of a tensor; or all of it.
struct Part {
  std::optional<size_t> axis = {};
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  auto operator<=>(const Part &) const = default;
};

/// A part of one of the model's tensors, and the value that holds it.
struct Piece {
  Part part;
  mlir::Value value;
};

/// Rows are the second axis, both of images and of matrices.
inline constexpr size_t rowAxis = 1;

/// Whether the parts of an operator's result along an axis can be computed
/// apart, to the same bits.
bool canSplit(mlir::Operation *op, size_t axis);

/// What a part of an operator's result needs of an operand.
Part neededBy(mlir::OpOperand &use, Part part);

/// Makes a box the part of itself that lies in `part`.
void narrow(Shape &offsets, Shape &sizes, Part part);

/// How a convolution's or a pooling's windows slide down the rows.
std::optional<WindowAxis> rowWindowOf(mlir::Operation *op);
/// The input under some rows of windows, padding included.
Part rowsUnder(const WindowAxis &window, Part part);

/// The bytes of what two parts of a tensor have in common.
int64_t sharedBytes(mlir::Value tensor, Part a, Part b);

/// New operators go after the old ones, which finish() removes.
class Splitter {
public:
  explicit Splitter(mlir::func::FuncOp model);

  /// The model's own operators, constants apart.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  /// What has been computed of a tensor, in order. Nothing for a constant.
  llvm::ArrayRef<Piece> piecesOf(mlir::Value tensor) const;
  /// The device of its first piece.
  int64_t homeOf(mlir::Value tensor) const;

  /// Computes the next part of an operator's result, fetching what it needs.
  void compute(mlir::Operation *op, Part part, int64_t device);
  void finish();

private:
  mlir::Value fetch(mlir::Value tensor, Part part, int64_t device,
                    Origin origin);
  mlir::Value bring(mlir::Value tensor, const Piece &piece, Part part,
                    int64_t device, Origin origin);
  mlir::Value cutConstant(ConstantOp constant, Part part);
  mlir::Value onDevice(mlir::Operation *op, int64_t device);

  mlir::func::FuncOp model;
  mlir::OpBuilder builder;
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Piece, 1>> pieces;
  std::map<std::tuple<void *, Part, int64_t>, mlir::Value> fetched;
};

} // namespace npu::partition
