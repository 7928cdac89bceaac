// Verifiers and interface methods of the npu dialect's operators.
#include "npu/Dialect/Npu/Model.h"
#include "npu/Numerics/Permutation.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;

static LogicalResult expectShape(Operation *op, StringRef what, Value value,
                                 ArrayRef<int64_t> expected) {
  if (shapeOf(value) == expected)
    return success();
  return op->emitOpError() << "expected " << what << " of shape [" << expected
                           << "], got [" << shapeOf(value) << "]";
}

static LogicalResult expectResult(Operation *op, ArrayRef<int64_t> expected) {
  return expectShape(op, "a result", op->getResult(0), expected);
}

static LogicalResult expectAxes(Operation *op, StringRef what, size_t count) {
  size_t rank = shapeOf(op->getOperand(0)).size();
  if (count == rank)
    return success();
  return op->emitOpError() << "expected " << what << " for " << rank
                           << " axes, got " << count;
}

template <typename Op>
static Window windowOf(Op op, ArrayRef<int64_t> kernel) {
  auto axis = [&](unsigned n) {
    int64_t input = shapeOf(op.getInput())[n + 1];
    int64_t stride = op.getStrides()[n], dilation = op.getDilations()[n];
    int64_t padded = op.getPads()[n] + input + op.getPads()[n + 2];
    return WindowAxis{
        input,     windowCount(padded, kernel[n], stride, dilation),
        kernel[n], stride,
        dilation,  op.getPads()[n]};
  };
  return {axis(0), axis(1)};
}

Window ConvOp::getWindow() {
  return windowOf(*this, shapeOf(getWeights()).slice(1, 2));
}

Window PoolOp::getWindow() { return windowOf(*this, getKernel()); }

static LogicalResult verifyProduct(ProductOpInterface op) {
  Format input = formatOf(op.getInput()), weights = formatOf(op.getWeights());
  bool inputIsFloat = input.kind == FormatKind::Float32;
  bool weightsAreFloat = weights.kind == FormatKind::Float32;
  if (inputIsFloat != weightsAreFloat)
    return op->emitOpError() << "has no product of " << input.str() << " by "
                             << weights.str() << " (N6)";
  int64_t channels = shapeOf(op->getResult(0)).back();
  Shape scale = {channels};
  if (op.hasTermScales()) {
    if (!weights.isPacked() || !op.getWeights().getDefiningOp<ConstantOp>())
      return op->emitOpError(
          "needs constant weights that have terms to give each a scale");
    scale = {weights.terms(), channels};
  }
  if (input.isPower() && op.getPaddingValue() != 0)
    return op->emitOpError("can pad power data with 0 only (U1)");
  return failure(failed(expectShape(op, "a scale", op.getScale(), scale)) ||
                 failed(expectShape(op, "a bias", op.getBias(), channels)));
}

LogicalResult ConvOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput()), filter = shapeOf(getWeights());
  auto groups = static_cast<int64_t>(getGroups());
  if (input[3] % groups != 0 || input[3] / groups != filter[3] ||
      filter[0] % groups != 0)
    return emitOpError() << "cannot apply " << filter[0] << " filters of "
                         << filter[3] << " channels to " << input[3]
                         << " channels in " << groups << " groups";
  Window window = getWindow();
  if (failed(expectResult(
          *this, {input[0], window.y.output, window.x.output, filter[0]})))
    return failure();
  return verifyProduct(*this);
}

LogicalResult MatMulOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  ArrayRef<int64_t> weights = shapeOf(getWeights());
  int64_t batch = weights[0] == 1 ? 1 : input[0];
  if (failed(expectShape(*this, "weights", getWeights(),
                         {batch, weights[1], input[2]})) ||
      failed(expectResult(*this, {input[0], input[1], weights[1]})))
    return failure();
  return verifyProduct(*this);
}

LogicalResult PoolOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  Window window = getWindow();
  return expectResult(*this,
                      {input[0], window.y.output, window.x.output, input[3]});
}

LogicalResult ElementwiseOp::verify() {
  if (getInputs().size() != arity(getKind()))
    return emitOpError() << "expected " << arity(getKind()) << " operands for "
                         << nameOf(getKind()) << ", got " << getInputs().size();
  ArrayRef<int64_t> shape = getType().getShape();
  for (Value input : getInputs()) {
    if (!llvm::equal(shapeOf(input), shape, [](int64_t from, int64_t to) {
          return from == to || from == 1;
        }))
      return emitOpError() << "cannot broadcast [" << shapeOf(input) << "] to ["
                           << shape << "]";
    if (isIntegerOnly(getKind()) && formatOf(input) != Format::int32())
      return emitOpError() << "expected i32 operands for " << nameOf(getKind())
                           << ", got " << formatOf(input).str();
  }
  return success();
}

void ElementwiseOp::permuteAxes(ArrayRef<int64_t>) {}

LogicalResult LookupOp::verify() {
  return expectResult(*this, shapeOf(getInput()));
}

LogicalResult ReduceOp::verify() {
  Shape shape(shapeOf(getInput()));
  if (shape.empty())
    return emitOpError("expected an input with an axis to reduce");
  shape.back() = 1;
  return expectResult(*this, shape);
}

LogicalResult SegmentReduceOp::verify() {
  if (failed(expectShape(*this, "an input", getInput(),
                         llvm::sum_of(getLengths()))))
    return failure();
  return expectResult(*this, std::ssize(getLengths()));
}

LogicalResult ReshapeOp::verify() {
  int64_t count = getInput().getType().getNumElements();
  if (getType().getNumElements() != count)
    return emitOpError() << "expected a result of " << count
                         << " elements, got " << getType().getNumElements();
  return success();
}

LogicalResult TransposeOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput()), order = getPermutation();
  auto axes = llvm::seq<int64_t>(std::ssize(input));
  if (!std::is_permutation(order.begin(), order.end(), axes.begin(),
                           axes.end()))
    return emitOpError() << "expected a permutation of " << input.size()
                         << " axes, got [" << order << "]";
  return expectResult(*this, llvm::map_to_vector(order, [&](int64_t axis) {
    return input[axis];
  }));
}

LogicalResult SliceOp::verify() {
  if (failed(expectAxes(*this, "offsets", getOffsets().size())) ||
      failed(expectAxes(*this, "steps", getSteps().size())) ||
      failed(expectAxes(*this, "a result", getType().getRank())))
    return failure();
  for (auto [axis, input, size, offset, step] : llvm::enumerate(
           shapeOf(getInput()), getType().getShape(), getOffsets(), getSteps()))
    if (offset >= input || size - 1 > (input - 1 - offset) / step)
      return emitOpError() << "reads past the " << input << " elements of axis "
                           << axis;
  return success();
}

void SliceOp::permuteAxes(ArrayRef<int64_t> order) {
  setOffsets(permuted(getOffsets(), order));
  setSteps(permuted(getSteps(), order));
}

LogicalResult ConcatOp::verify() {
  Shape shape(getType().getShape());
  size_t axis = getAxis();
  if (axis >= shape.size())
    return emitOpError() << "expected an axis below " << shape.size()
                         << ", got " << axis;
  int64_t total = 0;
  for (Value input : getInputs()) {
    if (shapeOf(input).size() == shape.size())
      shape[axis] = shapeOf(input)[axis];
    if (failed(expectShape(*this, "an input", input, shape)))
      return failure();
    total += shape[axis];
  }
  shape[axis] = total;
  return expectResult(*this, shape);
}

void ConcatOp::permuteAxes(ArrayRef<int64_t> order) {
  setAxis(inverted(order)[getAxis()]);
}

LogicalResult PadOp::verify() {
  if (failed(expectAxes(*this, "low pads", getLow().size())) ||
      failed(expectAxes(*this, "high pads", getHigh().size())))
    return failure();
  Shape shape(shapeOf(getInput()));
  for (auto [size, low, high] : llvm::zip(shape, getLow(), getHigh()))
    size += low + high;
  return expectResult(*this, shape);
}

void PadOp::permuteAxes(ArrayRef<int64_t> order) {
  setLow(permuted(getLow(), order));
  setHigh(permuted(getHigh(), order));
}

LogicalResult GatherOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  return expectResult(*this, {input[0], shapeOf(getIndices())[0], input[2]});
}

LogicalResult UpdateOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  return expectShape(*this, "rows", getRows(),
                     {input[0], shapeOf(getIndices())[0], input[2]});
}

std::string RequireOp::getComplaint() {
  return ("node '" + layerName(*this) + "': " + getMessage()).str();
}
