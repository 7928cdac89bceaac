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

/// An operator's shape changes from `from` to `to`. This is the new shape of an
/// operand that it broadcasts. There is none if an axis of `to` would merge
/// axes that the operand has with axes that it lacks.
static std::optional<Shape> reshapedOperand(ArrayRef<int64_t> operand,
                                            ArrayRef<int64_t> from,
                                            ArrayRef<int64_t> to) {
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

/// The operand's shape, if `reshapedOperand` accepts it. A small constant may
/// be broadcast along its last axes until it does, which is how a bias for each
/// channel reaches a sub-pixel convolution.
static std::optional<Shape> fittingShape(Value operand, ArrayRef<int64_t> from,
                                         ArrayRef<int64_t> to) {
  Shape shape(shapeOf(operand));
  for (size_t axis = shape.size(); !reshapedOperand(shape, from, to);) {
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

/// An operand of `user`, broadcast to `widened` and then reshaped.
static Value reshaped(OpBuilder &builder, Origin user, Value value,
                      ArrayRef<int64_t> widened, ArrayRef<int64_t> shape) {
  if (isConstant(value)) {
    Tensor tensor = tensorOf(value);
    if (shapeOf(value) != widened)
      tensor =
          Tensor::elementwise(VectorOp::Copy, &tensor, widened, tensor.format);
    tensor.shape.assign(shape);
    return makeConstant(builder, user, tensor);
  }
  Value source = beforeReshapes(value);
  if (shapeOf(source) == shape)
    return source;
  return user.create<ReshapeOp>(
      builder, cast<RankedTensorType>(value.getType()).clone(shape), source);
}

/// Makes an operator compute in another shape, and reshapes its result back.
static void computeInShape(PatternRewriter &rewriter, Operation *op,
                           ValueRange operands, ArrayRef<int64_t> shape) {
  Value result = op->getResult(0);
  auto type = cast<RankedTensorType>(result.getType());
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperands(operands);
    result.setType(type.clone(shape));
  });
  rewriter.setInsertionPointAfter(op);
  auto back = Origin(op).create<ReshapeOp>(rewriter, type, result);
  rewriter.replaceAllUsesExcept(result, back, back);
}

/// `reduce(reshape(x))`, if the reshape keeps the last axis.
static LogicalResult sinkBelowReduction(ReduceOp op,
                                        PatternRewriter &rewriter) {
  Value source = beforeReshapes(op.getInput());
  if (source == op.getInput() ||
      shapeOf(source).take_back() != shapeOf(op.getInput()).take_back())
    return failure();
  Shape shape(shapeOf(source));
  shape.back() = 1;
  computeInShape(rewriter, op, source, shape);
  return success();
}

namespace {
/// Gives an elementwise operator the shape of the last of its full-sized
/// producers, which is the only one that it can fuse with.
struct SinkBelowElementwise : OpRewritePattern<ElementwiseOp> {
  explicit SinkBelowElementwise(func::FuncOp model)
      : OpRewritePattern(model.getContext()) {
    for (auto [position, op] : llvm::enumerate(model.front()))
      positions[&op] = position;
  }

  Value lastProducer(ElementwiseOp op) const {
    auto positionOf = [&](Value value) {
      return positions.lookup_or(value.getDefiningOp(), -1);
    };
    Value last;
    for (Value source : llvm::map_range(op.getInputs(), beforeReshapes))
      if (!isConstant(source) &&
          elementCount(shapeOf(source)) == op.getType().getNumElements() &&
          (!last || positionOf(source) > positionOf(last)))
        last = source;
    return last;
  }

  LogicalResult matchAndRewrite(ElementwiseOp op,
                                PatternRewriter &rewriter) const override {
    Value last = lastProducer(op);
    if (!last || shapeOf(last) == shapeOf(op) || formatOf(op).isPower())
      return failure();
    ArrayRef<int64_t> from = shapeOf(op), to = shapeOf(last);
    SmallVector<Shape> widened;
    for (Value input : op.getInputs()) {
      std::optional<Shape> fitting = fittingShape(input, from, to);
      if (!fitting || formatOf(input).isPower())
        return failure();
      widened.push_back(*fitting);
    }
    SmallVector<Value> operands;
    for (auto [input, own] : llvm::zip(op.getInputs(), widened))
      operands.push_back(
          reshaped(rewriter, op, input, own, *reshapedOperand(own, from, to)));
    computeInShape(rewriter, op, operands, to);
    return success();
  }

  /// `isBeforeInBlock` would renumber the block again and again as it grows.
  DenseMap<Operation *, int64_t> positions;
};
} // namespace

namespace {
struct SinkReshapes : npu::impl::SinkReshapesBase<SinkReshapes> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add<SinkBelowElementwise>(*model).add(sinkBelowReduction);
    applyOnceEach(*model, std::move(patterns));
  }
};
} // namespace
