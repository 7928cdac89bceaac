// How each operator can be cut into parts, and what those need of its operands.
#include "Splitter.h"

#include "npu/Dialect/Npu/Visitor.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

namespace {
/// The axes along which an operator's result can be computed in parts.
struct SplitRule {
  /// Each element needs only the operands' elements in the same place.
  bool anyAxis = false;
  /// Rows need the same rows of the input, or those under `rowWindow`.
  bool rows = false;
  std::optional<WindowAxis> rowWindow = {};
  /// Channels need all of the input, unless each reads only its own.
  bool channels = false;
  bool readsOwnChannel = false;
  /// The axis of the weights that counts output channels.
  size_t filterAxis = 0;
};
} // namespace

static SplitRule ruleOf(Operation *op) {
  return visitOperator<SplitRule>(
      op,
      [](OneOf<ElementwiseOp, LookupOp> auto) {
        return SplitRule{.anyAxis = true};
      },
      [](ConvOp conv) {
        auto groups = static_cast<int64_t>(conv.getGroups());
        bool isDepthwise = groups > 1 &&
                           groups == shapeOf(conv.getInput()).back() &&
                           groups == shapeOf(conv).back();
        return SplitRule{.rows = true,
                         .rowWindow = conv.getWindow().y,
                         .channels = groups == 1 || isDepthwise,
                         .readsOwnChannel = isDepthwise};
      },
      [](MatMulOp product) {
        Value weights = product.getWeights();
        return SplitRule{.rows = true,
                         .channels = weights.getDefiningOp<ConstantOp>() &&
                                     shapeOf(weights)[0] == 1,
                         .filterAxis = 1};
      },
      [](PoolOp pool) {
        return SplitRule{.rows = true,
                         .rowWindow = pool.getWindow().y,
                         .channels = true,
                         .readsOwnChannel = true};
      },
      // The bits of a float sum depend on where its row starts (U7).
      [](OneOf<ReduceOp, SegmentReduceOp> auto) { return SplitRule(); },
      [](DataMovementOpInterface) { return SplitRule(); },
      [](ConstantOp) { return SplitRule(); });
}

std::optional<WindowAxis> partition::rowWindowOf(Operation *op) {
  return ruleOf(op).rowWindow;
}

/// The input under some rows of windows, padding included.
static TensorPart rowsUnder(const WindowAxis &window, TensorPart part) {
  return {rowAxis, part.begin * window.stride - window.pad,
          (part.end - 1) * window.stride - window.pad +
              (window.kernel - 1) * window.dilation + 1};
}

bool partition::canSplit(Operation *op, size_t axis) {
  Value result = op->getResult(0);
  size_t rank = shapeOf(result).size();
  // Power data cannot be sliced or joined.
  if (axis >= rank || formatOf(result).isPower())
    return false;
  if (llvm::any_of(isa<ProductOpInterface>(op) ? op->getOperands().take_front()
                                               : op->getOperands(),
                   [](Value input) { return formatOf(input).isPower(); }))
    return false;
  SplitRule rule = ruleOf(op);
  if (rule.anyAxis)
    return true;
  if (axis != rowAxis)
    return rule.channels && axis + 1 == rank;
  if (!rule.rowWindow)
    return rule.rows;
  // Every part must have some input, and not padding alone.
  const WindowAxis &window = *rule.rowWindow;
  return rowsUnder(window, {rowAxis, 0, 1}).end > 0 &&
         rowsUnder(window, {rowAxis, window.output - 1, window.output}).begin <
             window.input;
}

TensorPart partition::neededBy(OpOperand &use, TensorPart part) {
  if (!part.axis)
    return part;
  SplitRule rule = ruleOf(use.getOwner());
  if (rule.anyAxis)
    return shapeOf(use.get())[*part.axis] == 1 ? TensorPart() : part;

  bool isInput = use.getOperandNumber() == 0;
  if (part.axis != rowAxis) {
    if (isInput)
      return rule.readsOwnChannel ? part : TensorPart();
    // The weights, and then a scale and a bias for each channel.
    part.axis = use.getOperandNumber() == 1 ? rule.filterAxis
                                            : shapeOf(use.get()).size() - 1;
    return part;
  }
  if (!isInput || !rule.rowWindow)
    return isInput ? part : TensorPart();
  TensorPart rows = rowsUnder(*rule.rowWindow, part);
  return {rowAxis, std::max<int64_t>(rows.begin, 0),
          std::min(rows.end, rule.rowWindow->input)};
}

Operation *partition::createPart(OpBuilder &builder, Operation *op,
                                 TensorPart part, ValueRange operands) {
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  if (!part.axis)
    return copy;
  Shape shape(shapeOf(op->getResult(0)));
  int64_t extent = std::exchange(shape[*part.axis], part.size());
  Value result = copy->getResult(0);
  result.setType(cast<RankedTensorType>(result.getType()).clone(shape));

  auto cutPads = [&](auto windowed) {
    if (part.axis != rowAxis)
      return;
    WindowAxis window = *rowWindowOf(op);
    TensorPart rows = rowsUnder(window, part);
    Shape pads(windowed.getPads());
    pads[0] = std::max<int64_t>(-rows.begin, 0);
    pads[2] = std::max<int64_t>(rows.end - window.input, 0);
    windowed.setPads(pads);
  };
  auto cutMacs = [&](auto product) {
    if (std::optional<uint64_t> macs = product.getSourceMacs())
      product.setSourceMacs(*macs * part.end / extent -
                            *macs * part.begin / extent);
  };
  visitOperator(
      copy,
      [&](ConvOp conv) {
        cutPads(conv);
        cutMacs(conv);
        if (conv.getGroups() > 1 && part.axis != rowAxis)
          conv.setGroups(part.size());
      },
      [&](MatMulOp product) { cutMacs(product); },
      [&](PoolOp pool) { cutPads(pool); },
      // These have no attribute that depends on the part, or are never cut.
      [](OneOf<ElementwiseOp, LookupOp, ReduceOp, SegmentReduceOp,
               ConstantOp> auto) {},
      [](DataMovementOpInterface) {});
  return copy;
}

void partition::narrow(Shape &offsets, Shape &sizes, TensorPart part) {
  if (!part.axis)
    return;
  int64_t &offset = offsets[*part.axis], &size = sizes[*part.axis];
  int64_t end = std::min(offset + size, part.end);
  offset = std::max(offset, part.begin);
  size = std::max<int64_t>(end - offset, 0);
}

int64_t partition::sharedBytes(Value tensor, TensorPart a, TensorPart b) {
  Shape sizes(shapeOf(tensor)), offsets(sizes.size(), 0);
  narrow(offsets, sizes, a);
  narrow(offsets, sizes, b);
  return static_cast<int64_t>(formatOf(tensor).bytesFor(elementCount(sizes)));
}
