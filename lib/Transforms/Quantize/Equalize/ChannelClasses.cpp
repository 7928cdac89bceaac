// Joins the channels that each operator ties together.
#include "Equalize/ChannelClasses.h"

#include "Common/ShortWeights.h"

#include "npu/Dialect/Npu/Visitor.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Whether clamping commutes with a positive gain.
static bool scalesFreely(Operation *op) {
  auto clamped = dyn_cast<ClampedOpInterface>(op);
  Clamp clamp = clamped ? clamped.getClamp() : Clamp();
  return (clamp.low == 0 || std::isinf(clamp.low)) &&
         (clamp.high == 0 || std::isinf(clamp.high));
}

Value quantizer::affineOperand(ElementwiseOp op) {
  auto computed = llvm::filter_to_vector(
      op.getInputs(), [](Value input) { return !isConstant(input); });
  if (computed.size() != 1 || shapeOf(computed[0]) != shapeOf(op))
    return {};
  VectorOp kind = op.getKind();
  bool isAffine =
      llvm::is_contained(
          {VectorOp::Copy, VectorOp::Add, VectorOp::Sub, VectorOp::Mul},
          kind) ||
      (kind == VectorOp::MulAdd && computed[0] != op.getInputs()[2]) ||
      (kind == VectorOp::Div && computed[0] == op.getInputs()[0]);
  return isAffine ? computed[0] : Value();
}

ChannelClasses::ChannelClasses(const QuantizeContext &context,
                               const Profile &profile)
    : context(context) {
  unsigned nodes = 1;
  for (Operation &op : context.body().without_terminator()) {
    Value result = op.getResult(0);
    auto found = profile.tensors.find(result);
    if (found != profile.tensors.end() && holdsFloats(result) &&
        !isConstant(result) && found->second.isFinite &&
        !found->second.isWhole && scalesFreely(&op)) {
      firstNode[result] = nodes;
      nodes += channelsOf(result);
    }
  }
  classes.grow(nodes);
  for (Operation &op : context.body().without_terminator())
    link(&op);
  for (const Criterion &criterion : profile.criteria)
    pin(criterion.value);
  classes.compress();
}

void ChannelClasses::pin(ValueRange values) {
  for (Value value : values)
    for (int64_t channel = 0; channel < channelsOf(value); ++channel)
      classes.join(0, node(value, channel));
}

/// Gives an operand the gains of the result.
void ChannelClasses::tie(OpOperand &operand) {
  Value result = operand.getOwner()->getResult(0);
  if (isConstant(operand.get()) && isa<ElementwiseOp>(operand.getOwner()))
    return followers.push_back(&operand);
  for (int64_t channel = 0; channel < channelsOf(result); ++channel)
    classes.join(node(operand.get(), channel), node(result, channel));
}

void ChannelClasses::link(Operation *op) {
  auto pinAll = [&] {
    pin(op->getOperands());
    pin(op->getResults());
  };
  auto tieInput = [&] { tie(op->getOpOperand(0)); };
  visitOperator(
      op, [](ConstantOp) {},
      [&](ProductOpInterface product) { linkProduct(product); },
      [&](ElementwiseOp elementwise) {
        if (!llvm::all_of(op->getOperands(), holdsFloats) ||
            !linkElementwise(elementwise))
          pinAll();
      },
      [&](PoolOp) { tieInput(); }, [&](GatherOp) { tieInput(); },
      [&](ReduceOp) { pinAll(); }, [&](SegmentReduceOp) { pinAll(); },
      [&](OneOf<RequireOp, LookupOp, UpdateOp> auto) { pinAll(); },
      [&](SliceOp slice) {
        shapeOf(slice).empty() ? linkMovement(op) : linkSlice(slice);
      },
      // A fill other than zero would need each channel's gain.
      [&](PadOp pad) { pad.getValue().isZero() ? linkMovement(op) : pinAll(); },
      [&](DataMovementOpInterface) { linkMovement(op); });
}

/// Weights take the gains of the input, unless they are shared or exact.
void ChannelClasses::linkProduct(ProductOpInterface op) {
  Value weights = op.getWeights();
  bool canChange = hasFilters(op) && holdsFloats(weights) &&
                   weights.hasOneUse() && op.getPaddingValue() == 0;
  if (canChange)
    if (auto exact = ShortWeights::find(tensorOf(weights), op.getDepth()))
      canChange = !exact->areWorthKeeping(
          context, context.requirementsOf(op).weights.name);
  if (!canChange)
    pin({op.getInput(), weights});
}

bool ChannelClasses::linkElementwise(ElementwiseOp op) {
  if (affineOperand(op))
    return true;
  MutableArrayRef<OpOperand> operands = op->getOpOperands();
  switch (op.getKind()) {
  case VectorOp::Copy:
  case VectorOp::Abs:
  case VectorOp::Add:
  case VectorOp::Sub:
  case VectorOp::Min:
  case VectorOp::Max:
    for (OpOperand &operand : operands)
      tie(operand);
    return true;
  case VectorOp::MulAdd:
    tie(operands[2]);
    [[fallthrough]];
  case VectorOp::Mul:
  case VectorOp::Div: {
    // One factor carries the gain, and the other is a gate.
    bool second = op.getKind() != VectorOp::Div &&
                  shapeOf(operands[1].get()) == shapeOf(op) &&
                  (isPinned(operands[0].get()) ||
                   shapeOf(operands[0].get()) != shapeOf(op));
    tie(operands[second ? 1 : 0]);
    pin(operands[second ? 0 : 1].get());
    return true;
  }
  default:
    return false;
  }
}

/// An unrolled loop slices one long tensor at every step, so this must not take
/// time for each of its elements.
void ChannelClasses::linkSlice(SliceOp op) {
  int64_t first = op.getOffsets().back(), step = op.getSteps().back();
  for (int64_t channel = 0; channel < channelsOf(op); ++channel)
    classes.join(node(op.getInput(), first + channel * step),
                 node(op, channel));
}

/// Moves each element's node, counted from 1, to learn where it goes.
void ChannelClasses::linkMovement(Operation *op) {
  SmallVector<Tensor, 2> nodes;
  for (Value operand : op->getOperands()) {
    int64_t channels = channelsOf(operand);
    std::vector<Word> words(sizeOf(operand));
    for (int64_t n = 0; n < std::ssize(words); ++n)
      words[n] = n < channels ? node(operand, n) + 1 : words[n - channels];
    nodes.push_back({Shape(shapeOf(operand)), Format(), std::move(words)});
  }
  Value result = op->getResult(0);
  Tensor moved = evaluate(op, pointersTo(nodes), {});
  size_t channels = channelsOf(result);
  for (auto [n, source] : llvm::enumerate(moved.words))
    if (source != 0 && (n < channels || source != moved.words[n - channels]))
      classes.join(source - 1, node(result, static_cast<int64_t>(n)));
}
