// Elementwise operators and reductions, in the order their operands are stored.
#include "Builder/Builder.h"
#include "Builder/Integers.h"

using namespace mlir;

namespace npu::frontend {

Shape broadcastShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Shape result(a.size() < b.size() ? b : a);
  for (auto [size, other] : llvm::zip(
           llvm::reverse(result), llvm::reverse(a.size() < b.size() ? a : b))) {
    if (size != other && size != 1 && other != 1)
      refuse("the shapes {0} and {1} do not broadcast", str(a), str(b));
    size = size == 1 ? other : size;
  }
  return result;
}

/// The leader is the operand whose order in storage the others adopt. It is the
/// largest computed one, so that the least data is transposed.
static const Expr &leaderOf(ArrayRef<Expr> operands) {
  auto weight = [](const Expr &x) {
    return std::tuple(!x.isConstant(), x.count(), !x.layout().isPlain());
  };
  return *llvm::max_element(operands, [&](const Expr &a, const Expr &b) {
    return weight(a) < weight(b);
  });
}

/// `shape`, with an axis split wherever the leader does not store it in one
/// piece.
static Shape refined(ArrayRef<int64_t> shape, const Expr &leader) {
  if (leader.layout().isPlain())
    return Shape(shape);
  auto factors = leader.layout().factors(leader.shape());
  if (!factors)
    return Shape(shape);
  Shape result;
  for (auto [size, parts] : llvm::zip(shape, *factors))
    if (parts.empty())
      result.push_back(size);
    else
      for (int64_t part : parts)
        result.push_back(size == 1 ? 1 : part);
  return result;
}

static Expr elementwise(VectorOp op, ArrayRef<Expr> inputs,
                        ArrayRef<int64_t> shape, Scalar type) {
  SmallVector<Expr> operands;
  for (const Expr &input : inputs)
    operands.push_back(withRank(input, std::ssize(shape)));
  Expr leader = leaderOf(operands);
  Shape order = leader.reshape(refined(leader.shape(), leader)).order();
  for (Expr &operand : operands)
    operand =
        operand.reshape(refined(operand.shape(), leader)).transpose(order);
  return leader.graph()
      .emit(operands, permuted(refined(shape, leader), order), type,
            [&](OpBuilder &builder, Location at, Type result, ValueRange in) {
              return ElementwiseOp::create(builder, at, result, op, in,
                                           DenseF32ArrayAttr());
            })
      .transpose(inverted(order))
      .reshape(shape);
}

/// The choice that a constant condition makes for all elements alike, if any.
static Expr uniformChoice(ArrayRef<Expr> operands) {
  IntRange condition = operands[0].range();
  if (!operands[0].isConstant() || condition.low != condition.high)
    return {};
  return operands[condition.low != 0 ? 1 : 2];
}

Expr map(VectorOp op, ArrayRef<ExprOrNumber> operands) {
  auto isTensor = [](const ExprOrNumber &x) {
    return static_cast<bool>(x.tensor);
  };
  GraphBuilder &graph = llvm::find_if(operands, isTensor)->tensor.graph();
  ArrayRef<ExprOrNumber> typed =
      operands.drop_front(op == VectorOp::Select ? 1 : 0);
  const ExprOrNumber *first = llvm::find_if(typed, isTensor);
  Scalar type = first == typed.end() ? float32 : first->tensor.type();
  for (const ExprOrNumber &operand : typed)
    if (operand.tensor && operand.tensor.type().isFloat() != type.isFloat())
      refuse("the operands' types, {0} and {1}, differ", type.str(),
             operand.tensor.type().str());
  if (isIntegerOnly(op) && type.isFloat())
    refuse("expected integers, got {0}", type.str());

  SmallVector<Expr> inputs;
  Shape shape;
  for (const ExprOrNumber &x : operands) {
    inputs.push_back(x.tensor ? x.tensor : graph.full({}, x.number, type));
    shape = broadcastShapes(shape, inputs.back().shape());
  }
  if (op == VectorOp::Select) {
    // A float condition would take integer choices through float32.
    inputs[0] = convert(inputs[0], boolean);
    if (Expr chosen = uniformChoice(inputs))
      return broadcast(chosen, shape).retyped(type);
  }
  if (!type.isFloat())
    checkOperands(op, inputs, type);
  if (isComparison(op))
    return elementwise(op, inputs, shape, boolean).within(boolean.range());
  Expr result = elementwise(op, inputs, shape, type);
  return type.isFloat() ? result : checkedResult(op, inputs, result);
}

Expr broadcast(const Expr &x, ArrayRef<int64_t> shape) {
  if (ArrayRef(broadcastShapes(x.shape(), shape)) != shape)
    refuse("cannot broadcast {0} to {1}", str(x.shape()), str(shape));
  if (checkedCount(shape) == x.count())
    return x.reshape(shape);
  return elementwise(VectorOp::Copy, x, shape, x.type()).takenFrom(x);
}

Expr reformat(const Expr &x, Scalar type) {
  return elementwise(VectorOp::Copy, x, x.shape(), type);
}

/// The axes as they are stored, but with the given ones last.
static Shape reducingOrder(const Expr &x, ArrayRef<int64_t> axes) {
  Shape order = x.order(), last = normalizedAxes(axes, x.rank());
  Shape kept, reduced;
  for (int64_t axis : order)
    (llvm::is_contained(last, axis) ? reduced : kept).push_back(axis);
  return join({kept, reduced});
}

Expr storedForReducing(const Expr &x, ArrayRef<int64_t> axes) {
  Shape order = reducingOrder(x, axes);
  return x.transpose(order).packed().transpose(inverted(order));
}

/// The same tensor, with each kept axis split wherever it is not stored in one
/// piece, and the reduced axes of that shape.
static std::pair<Expr, Shape> withKeptAxesSplit(const Expr &x,
                                                ArrayRef<int64_t> axes) {
  Shape reduced = normalizedAxes(axes, x.rank()), shape, moved;
  auto factors =
      x.layout().isPlain() ? std::nullopt : x.layout().factors(x.shape());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    bool isReduced = llvm::is_contained(reduced, axis);
    if (isReduced)
      moved.push_back(std::ssize(shape));
    if (isReduced || !factors || (*factors)[axis].empty())
      shape.push_back(x.size(axis));
    else
      llvm::append_range(shape, (*factors)[axis]);
  }
  return {x.reshape(shape), moved};
}

Expr reduce(ReduceKind kind, const Expr &x, ArrayRef<int64_t> axes) {
  // A shuffle of the kept axes then waits until the tensor is small.
  if (auto [split, moved] = withKeptAxesSplit(x, axes);
      split.rank() > x.rank()) {
    Shape shape = x.shape();
    for (int64_t axis : axes)
      shape[x.axis(axis)] = 1;
    return reduce(kind, split, moved).reshape(shape);
  }
  Shape order = reducingOrder(x, axes);
  Expr rows = x.transpose(order);
  ArrayRef<int64_t> kept = ArrayRef(rows.shape()).drop_back(axes.size());
  int64_t length = elementCount(ArrayRef(rows.shape()).take_back(axes.size()));
  if (length == 1)
    return x;
  Scalar type = x.type();
  Shape shape = permuted(join({kept, Shape(axes.size(), 1)}), inverted(order));
  if (length == 0)
    return x.graph().full(
        shape, std::array{0.0, type.lowest(), type.highest()}[size_t(kind)],
        type);
  auto create = [&](OpBuilder &builder, Location at, Type reduced,
                    ValueRange in) {
    return ReduceOp::create(builder, at, reduced, kind, in[0]);
  };
  Expr result = x.graph()
                    .emit(rows.reshape(join({kept, length})), join({kept, 1}),
                          type, create)
                    .reshape(join({kept, Shape(axes.size(), 1)}))
                    .transpose(inverted(order));
  if (kind != ReduceKind::Sum)
    return result.takenFrom(x);
  return type.isFloat() ? result : checkedSum(x, axes, result);
}

} // namespace npu::frontend
