// Elementwise operators and reductions, in the order their operands are stored.
#include "Builder/Builder.h"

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

/// The operand whose storage the others follow: the largest computed one.
static const Expr &leaderOf(ArrayRef<Expr> operands) {
  auto weight = [](const Expr &x) {
    return std::tuple(!x.isConstant(), x.count(), !x.layout().isPlain());
  };
  return *llvm::max_element(operands, [&](const Expr &a, const Expr &b) {
    return weight(a) < weight(b);
  });
}

/// `shape` with each axis cut into the factors that the leader stores apart.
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

static bool isComparison(VectorOp op) {
  return op >= VectorOp::Equal && op <= VectorOp::LessEqual;
}

/// Refuses a constant result, found in floats, that i32 would have wrapped.
static void checkFits(const Expr &estimate, Scalar type) {
  for (double value : estimate.values())
    if (value >= 0x1p31 || value < std::max(-0x1p31, type.lowest()))
      refuse("the {0} result {1:f0} does not fit 32 bits", type.str(), value);
}

/// Refuses arithmetic on wide integers that i32 may get wrong.
static void checkWide(VectorOp op, ArrayRef<Expr> operands, Scalar type) {
  auto saturated = llvm::count_if(operands, std::mem_fn(&Expr::isSaturated));
  if (op == VectorOp::Select || op == VectorOp::Min || op == VectorOp::Max ||
      (isComparison(op) && saturated < 2))
    return;
  if (saturated > 0)
    refuse("cannot compute with an {0} constant that does not fit 32 bits",
           type.str());
  if (op < VectorOp::Add || op > VectorOp::Mul)
    return;
  if (operands[0].isConstant() && operands[1].isConstant())
    checkFits(
        map(op, {convert(operands[0], float32), convert(operands[1], float32)}),
        type);
  else if (type.kind == Scalar::Unsigned)
    refuse("the device has no {0} arithmetic; use int32", type.str());
}

Expr map(VectorOp op, ArrayRef<Operand> operands) {
  auto isTensor = [](const Operand &x) { return static_cast<bool>(x.tensor); };
  Graph &graph = llvm::find_if(operands, isTensor)->tensor.graph();
  ArrayRef<Operand> typed = operands.drop_front(op == VectorOp::Select ? 1 : 0);
  const Operand *first = llvm::find_if(typed, isTensor);
  Scalar type = first == typed.end() ? float32 : first->tensor.type();
  for (const Operand &operand : typed)
    if (operand.tensor && operand.tensor.type().isFloat() != type.isFloat())
      refuse("the operands' types, {0} and {1}, differ", type.str(),
             operand.tensor.type().str());
  if (isIntegerOnly(op) && type.isFloat())
    refuse("expected integers, got {0}", type.str());

  SmallVector<Expr> inputs;
  Shape shape;
  for (const Operand &x : operands) {
    inputs.push_back(x.tensor ? x.tensor : graph.full({}, x.number, type));
    shape = broadcastShapes(shape, inputs.back().shape());
  }
  if (type.isWide())
    checkWide(op, inputs, type);
  // A float condition would take integer choices through float32.
  if (op == VectorOp::Select)
    inputs[0] = convert(inputs[0], boolean);
  return elementwise(op, inputs, shape, isComparison(op) ? boolean : type);
}

Expr broadcast(const Expr &x, ArrayRef<int64_t> shape) {
  if (ArrayRef(broadcastShapes(x.shape(), shape)) != shape)
    refuse("cannot broadcast {0} to {1}", str(x.shape()), str(shape));
  if (checkedCount(shape) == x.count())
    return x.reshape(shape);
  return elementwise(VectorOp::Copy, x, shape, x.type());
}

Expr wrapped(const Expr &x) {
  Scalar type = x.type();
  if (type.isFloat() || type.bits >= 32)
    return x;
  double mask = type.highest() - type.lowest();
  if (type.kind == Scalar::Signed)
    return ((x - type.lowest()) & mask) + type.lowest();
  return x & mask;
}

Expr convert(const Expr &x, Scalar type) {
  Scalar from = x.type();
  if (from == type)
    return x;
  if (type.kind == Scalar::Bool)
    return equal(x, 0) ^ 1;
  if (x.isSaturated() && !type.isWide())
    refuse("cannot convert an {0} constant that does not fit 32 bits",
           from.str());
  if (from.isFloat() != type.isFloat()) {
    Expr result = elementwise(VectorOp::Copy, x, x.shape(), type);
    return wrapped(result);
  }
  if (type.isFloat() ||
      (type.lowest() <= from.lowest() && from.highest() <= type.highest()))
    return x.retyped(type);
  if (type.isWide() && type.kind == Scalar::Unsigned &&
      from.kind == Scalar::Signed) {
    if (!x.isConstant())
      refuse("the device cannot convert {0} to {1}; use int32", from.str(),
             type.str());
    checkFits(x, type);
  }
  return wrapped(x.retyped(type));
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

Expr reduce(ReduceKind kind, const Expr &x, ArrayRef<int64_t> axes) {
  Shape order = reducingOrder(x, axes);
  Expr rows = x.transpose(order);
  ArrayRef<int64_t> kept = ArrayRef(rows.shape()).drop_back(axes.size());
  int64_t length = elementCount(ArrayRef(rows.shape()).take_back(axes.size()));
  if (length == 1)
    return x;
  Scalar type = x.type();
  if (kind == ReduceKind::Sum && type.isWide() && x.isConstant())
    checkFits(sum(convert(x, float32), axes), type);
  Expr result;
  if (length == 0)
    result = x.graph().full(
        kept, std::array{0.0, type.lowest(), type.highest()}[size_t(kind)],
        type);
  else
    result = x.graph().emit(
        rows.reshape(join({kept, length})), join({kept, 1}), type,
        [&](OpBuilder &builder, Location at, Type reduced, ValueRange in) {
          return ReduceOp::create(builder, at, reduced, kind, in[0]);
        });
  return result.reshape(join({kept, Shape(axes.size(), 1)}))
      .transpose(inverted(order));
}

} // namespace npu::frontend
