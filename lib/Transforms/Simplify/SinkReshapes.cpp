// Moves reshapes from before elementwise operators and reductions to after
// them.
#include "Rewriting.h"
#include "npu/Transforms/Simplify.h"

namespace npu {
#define GEN_PASS_DEF_SINKRESHAPES
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;

/// The shape in which an operand that broadcasts to `from` does the same to
/// `to`. There is none if an axis of `to` is only partly broadcast.
static std::optional<Shape>
refit(ArrayRef<int64_t> operand, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  struct Run {
    int64_t size;
    bool isBroadcast;
  };
  SmallVector<Run> runs;
  for (auto [own, size] : llvm::zip(operand, from)) {
    if (size == 1)
      continue;
    if (runs.empty() || runs.back().isBroadcast != (own == 1))
      runs.push_back({1, own == 1});
    runs.back().size *= size;
  }
  Shape result;
  Run *run = runs.begin();
  for (int64_t size : to) {
    result.push_back(size == 1 || run->isBroadcast ? 1 : size);
    if (size == 1)
      continue;
    if (run->size % size != 0)
      return std::nullopt;
    run->size /= size;
    if (run->size == 1)
      ++run;
  }
  return result;
}

/// The operand's shape, widened until it refits if it is a small constant. This
/// is how a bias for each channel reaches a sub-pixel convolution.
static std::optional<Shape> fittingShape(Value operand, ArrayRef<int64_t> from,
                                         ArrayRef<int64_t> to) {
  Shape shape(shapeOf(operand));
  for (size_t axis = shape.size(); !refit(shape, from, to);) {
    --axis;
    shape[axis] = from[axis];
    if (!isConstant(operand) || elementCount(shape) > mostNewElements ||
        elementCount(shape) == elementCount(from))
      return std::nullopt;
  }
  return shape;
}

static Value beforeReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  return value;
}

static Value reshaped(Value value, ArrayRef<int64_t> shape, Operation *user) {
  if (auto constant = value.getDefiningOp<ConstantOp>()) {
    Tensor tensor = constant.getTensor();
    tensor.shape.assign(shape);
    return Constants(user).of(tensor);
  }
  Value source = beforeReshapes(value);
  if (shapeOf(source) == shape)
    return source;
  OpBuilder builder(user);
  return Origin(user).create<ReshapeOp>(
      builder, cast<RankedTensorType>(value.getType()).clone(shape), source);
}

/// Its users get a reshape back to the shape that it had.
static void setShape(Value result, ArrayRef<int64_t> shape) {
  auto type = cast<RankedTensorType>(result.getType());
  result.setType(type.clone(shape));
  OpBuilder builder(result.getDefiningOp()->getNextNode());
  auto back = Origin(result).create<ReshapeOp>(builder, type, result);
  result.replaceAllUsesExcept(back, back);
}

static void computeInShape(ElementwiseOp op, ArrayRef<int64_t> shape) {
  RankedTensorType type = op.getType();
  SmallVector<Shape> widened;
  for (Value input : op.getInputs()) {
    std::optional<Shape> fitting = fittingShape(input, type.getShape(), shape);
    if (!fitting || formatOf(input).isPower() || formatOf(type).isPower())
      return;
    widened.push_back(*fitting);
  }
  for (auto [operand, own] : llvm::zip(op->getOpOperands(), widened)) {
    Value value = operand.get();
    if (shapeOf(value) != ArrayRef(own))
      value = Constants(op).fold(VectorOp::Copy, value, own);
    operand.set(reshaped(value, *refit(own, type.getShape(), shape), op));
  }
  setShape(op.getResult(), shape);
}

/// Only a reshape that keeps the rows as they are.
static void reduceBeforeReshapes(ReduceOp op) {
  Value source = beforeReshapes(op.getInput());
  if (source == op.getInput() ||
      shapeOf(source).take_back() != shapeOf(op.getInput()).take_back())
    return;
  op.getInputMutable().assign(source);
  Shape shape(shapeOf(source));
  shape.back() = 1;
  setShape(op.getResult(), shape);
}

static void sinkReshapes(func::FuncOp model) {
  // An operator can fuse only with the last of its producers.
  DenseMap<Operation *, int64_t> positions;
  for (auto [position, op] : llvm::enumerate(model.front()))
    positions[&op] = position;
  auto positionOf = [&](Value value) {
    return positions.lookup_or(value.getDefiningOp(), -1);
  };
  for (Operation &any : model.front()) {
    if (auto reduction = dyn_cast<ReduceOp>(any))
      reduceBeforeReshapes(reduction);
    auto op = dyn_cast<ElementwiseOp>(any);
    if (!op)
      continue;
    Value last;
    for (Value source : llvm::map_range(op.getInputs(), beforeReshapes))
      if (!isConstant(source) &&
          elementCount(shapeOf(source)) == op.getType().getNumElements() &&
          (!last || positionOf(source) > positionOf(last)))
        last = source;
    if (last && shapeOf(last) != op.getType().getShape())
      computeInShape(op, shapeOf(last));
  }
}

namespace {
struct SinkReshapes : npu::impl::SinkReshapesBase<SinkReshapes> {
  void runOnOperation() override {
    if (failed(rewriteModel(getOperation(), sinkReshapes)))
      signalPassFailure();
  }
};
} // namespace
