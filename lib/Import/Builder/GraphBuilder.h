// Tensors as a front end sees them, and the function that they are built in.
#pragma once

#include "Builder/Refusal.h"
#include "Builder/Scalar.h"
#include "Builder/StorageOrder.h"
#include "npu/Dialect/Npu/Layer.h"
#include "npu/Dialect/Npu/Npu.h"

namespace npu::frontend {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

class GraphBuilder;

/// A tensor, constant or computed. It may be empty, and it puts off reshapes
/// and transposes until an operator needs them, so most are never done.
class Expr {
public:
  /// A null one stands for an operand that was left out.
  explicit operator bool() const { return storage != nullptr; }

  /// A list of tensors, for a source that has such values. It is no tensor
  /// itself, so only the next two methods apply to it.
  static Expr sequenceOf(std::vector<Expr> items);
  bool isSequence() const { return storage && storage->items; }
  ArrayRef<Expr> items() const { return *storage->items; }

  GraphBuilder &graph() const { return *owner; }
  Scalar type() const { return scalar; }
  const Shape &shape() const { return sizes; }
  int64_t rank() const { return std::ssize(sizes); }
  /// A negative axis counts from the end, here and in `axis`.
  int64_t size(int64_t index) const { return sizes[axis(index)]; }
  int64_t axis(int64_t index) const;
  int64_t count() const { return elementCount(sizes); }
  const StorageOrder &layout() const { return placement; }
  /// The axes as they are stored, outermost first.
  Shape order() const;

  bool isConstant() const { return storage->constant.has_value(); }
  /// A constant's elements, in row-major order.
  std::vector<double> values() const;
  /// Whether a constant may have had an element beyond i32, which is held as
  /// the nearest i32.
  bool isSaturated() const;
  /// Bounds on an integer's elements, which spare most checks at run time.
  IntRange range() const { return known; }
  /// Whether it was cast to a float of 16 bits, and is not yet rounded to that.
  /// See `roundedToType`.
  bool hasPendingRounding() const { return unrounded && scalar.bits == 16; }
  /// The value that holds a computed tensor, in whatever layout.
  mlir::Value source() const { return storage->value; }

  /// One size may be -1, for whatever is left.
  Expr reshape(ArrayRef<int64_t> shape) const;
  Expr transpose(ArrayRef<int64_t> permutation) const;
  /// The same tensor, stored in row-major order.
  Expr packed() const;
  /// The same bits, seen as another source type that has the same device
  /// format.
  Expr retyped(Scalar type) const;
  /// The same tensor, whose elements the caller knows to lie in a range.
  Expr within(IntRange range) const;
  Expr withPendingRounding() const;
  /// The same tensor, with the range that follows from all its elements being
  /// copies of the sources' elements.
  Expr takenFrom(ArrayRef<Expr> sources) const;

private:
  friend GraphBuilder;
  struct Storage {
    std::optional<Tensor> constant;
    /// For a constant, null until an operator that is not folded reads it.
    mlir::Value value;
    /// The view that was last packed, and its result. An unrolled loop would
    /// otherwise transpose its weights at every step.
    StorageOrder packedView = {};
    std::shared_ptr<Storage> packedCopy = {};
    /// Whether a constant's elements at either end of i32 may stand for values
    /// beyond it.
    bool isClipped = true;
    std::optional<std::vector<Expr>> items = {};
  };

  GraphBuilder *owner = nullptr;
  std::shared_ptr<Storage> storage;
  Scalar scalar;
  Shape sizes;
  StorageOrder placement;
  IntRange known;
  bool unrounded = false;
};

/// Appends npu operators to a block. It evaluates those whose operands are all
/// constant instead, so weights enter the IR once, in their final form.
class GraphBuilder {
public:
  GraphBuilder(mlir::Block &block, mlir::Location location);

  /// The location and the layer of the operators that come next.
  Origin getOrigin() const { return origin; }
  void setOrigin(Origin next) { origin = next; }
  /// Starts a layer whose name is also its location, for diagnostics.
  void startLayer(const llvm::Twine &name);

  /// Whether any computed tensor is a float64 in the source.
  bool narrowsFloat64() const { return hasFloat64; }

  /// See OnnxOptions.
  bool hasFreeSizes = false;

  /// What counts against the limit on operators so far.
  int64_t operatorCount() const { return operators; }

  /// A value of the block.
  Expr wrap(mlir::Value value, Scalar type);
  /// A constant that the source holds. It is clipped if an element is beyond
  /// i32.
  Expr stored(ArrayRef<int64_t> shape, Scalar type, std::vector<Word> words,
              bool isClipped);
  /// A constant, from each element's row-major index.
  Expr tabulate(ArrayRef<int64_t> shape, Scalar type,
                llvm::function_ref<double(int64_t)> element);
  Expr full(ArrayRef<int64_t> shape, double value, Scalar type = float32);
  Expr list(ArrayRef<int64_t> values, Scalar type = int64);
  /// 0, 1, 2 and so on along one axis of `rank`; the others have size 1.
  Expr iota(int64_t size, int64_t axis, int64_t rank, Scalar type = int32);
  /// Counts elements against the limit on folding, before they are made or
  /// read.
  void chargeFolding(int64_t elements);

  using Create = llvm::function_ref<mlir::Operation *(
      mlir::OpBuilder &, mlir::Location, mlir::Type, mlir::ValueRange)>;
  /// One operator, whose operands the caller has checked.
  Expr emit(ArrayRef<Expr> operands, ArrayRef<int64_t> shape, Scalar type,
            Create create);

  /// The integers `x`, once a boolean condition on them holds everywhere. If it
  /// does not, the model is refused, or else its run ends with the message.
  Expr require(const Expr &x, const Expr &condition,
               const llvm::Twine &message);

  /// A value of the tensor's own shape and order.
  mlir::Value valueOf(const Expr &tensor);
  /// Ends the block, and erases what the results do not need.
  void finish(ArrayRef<mlir::Value> results);

private:
  Expr make(Expr::Storage storage, ArrayRef<int64_t> shape, Scalar type);
  Tensor fold(ArrayRef<Expr> operands, mlir::Type type, Create create);

  mlir::OpBuilder builder;
  Origin origin;
  int64_t operators = 0;
  bool hasFloat64 = false;
  int64_t budget = limits::foldedElements;
};

} // namespace npu::frontend
