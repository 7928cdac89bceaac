// Which parts of their operands the parts of operators need.
#include "Splitter.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

std::optional<WindowAxis> partition::rowWindowOf(Operation *op) {
  if (auto conv = dyn_cast<ConvOp>(op))
    return conv.getWindow().y;
  if (auto pool = dyn_cast<PoolOp>(op))
    return pool.getWindow().y;
  return std::nullopt;
}

Part partition::rowsUnder(const WindowAxis &window, Part part) {
  return {rowAxis, part.begin * window.stride - window.pad,
          (part.end - 1) * window.stride - window.pad +
              (window.kernel - 1) * window.dilation + 1};
}

static bool isDepthwise(Operation *op) {
  auto conv = dyn_cast<ConvOp>(op);
  auto groups = conv ? static_cast<int64_t>(conv.getGroups()) : 1;
  return groups > 1 && groups == shapeOf(conv.getInput()).back() &&
         groups == shapeOf(conv).back();
}

bool partition::canSplit(Operation *op, size_t axis) {
  Value result = op->getResult(0);
  size_t rank = shapeOf(result).size();
  // Power data cannot be sliced or joined.
  if (axis >= rank || formatOf(result).isPower())
    return false;
  auto product = dyn_cast<ProductOpInterface>(op);
  if (llvm::any_of(product ? op->getOperands().take_front() : op->getOperands(),
                   [](Value input) { return formatOf(input).isPower(); }))
    return false;
  if (isa<ElementwiseOp>(op))
    return true;
  if (!product && !isa<PoolOp>(op))
    return false;

  if (axis == rowAxis) {
    // Every part must have some input, and not padding alone.
    std::optional<WindowAxis> window = rowWindowOf(op);
    return !window ||
           (rowsUnder(*window, {rowAxis, 0, 1}).end > 0 &&
            rowsUnder(*window, {rowAxis, window->output - 1, window->output})
                    .begin < window->input);
  }
  if (axis + 1 != rank)
    return false;
  if (auto conv = dyn_cast<ConvOp>(op))
    return conv.getGroups() == 1 || isDepthwise(op);
  return !product || (product.getWeights().getDefiningOp<ConstantOp>() &&
                      shapeOf(product.getWeights())[0] == 1);
}

Part partition::neededBy(OpOperand &use, Part part) {
  Operation *op = use.getOwner();
  if (!part.axis)
    return part;
  if (isa<ElementwiseOp>(op))
    return shapeOf(use.get())[*part.axis] == 1 ? Part() : part;

  bool isInput = use.getOperandNumber() == 0;
  if (part.axis != rowAxis) {
    if (isInput)
      return isa<PoolOp>(op) || isDepthwise(op) ? part : Part();
    part.axis = isa<MatMulOp>(op) && use.getOperandNumber() == 1 ? 1 : 0;
    return part;
  }
  std::optional<WindowAxis> window = rowWindowOf(op);
  if (!isInput || !window)
    return isInput ? part : Part();
  Part rows = rowsUnder(*window, part);
  return {rowAxis, std::max<int64_t>(rows.begin, 0),
          std::min(rows.end, window->input)};
}

void partition::narrow(Shape &offsets, Shape &sizes, Part part) {
  if (!part.axis)
    return;
  int64_t &offset = offsets[*part.axis], &size = sizes[*part.axis];
  int64_t end = std::min(offset + size, part.end);
  offset = std::max(offset, part.begin);
  size = std::max<int64_t>(end - offset, 0);
}

int64_t partition::sharedBytes(Value tensor, Part a, Part b) {
  Shape sizes(shapeOf(tensor)), offsets(sizes.size(), 0);
  narrow(offsets, sizes, a);
  narrow(offsets, sizes, b);
  return static_cast<int64_t>(formatOf(tensor).bytesFor(elementCount(sizes)));
}
