// Emits operators, or folds them with the interpreter.
#include "Builder/GraphBuilder.h"

#include "npu/Interpreter/Interpreter.h"

#include <deque>

using namespace mlir;

namespace npu::frontend {

GraphBuilder::GraphBuilder(Block &block, Location location)
    : builder(location.getContext()), origin(location) {
  builder.setInsertionPointToEnd(&block);
}

void GraphBuilder::startLayer(const Twine &name) {
  origin = Origin(NameLoc::get(builder.getStringAttr(name)));
}

static IntRange rangeOf(ArrayRef<Word> words) {
  if (words.empty())
    return {0, 0};
  auto [low, high] = std::ranges::minmax(words, std::less<int32_t>());
  return {static_cast<int32_t>(low), static_cast<int32_t>(high)};
}

Expr GraphBuilder::make(Expr::Storage storage, ArrayRef<int64_t> shape,
                        Scalar type) {
  Expr result;
  if (storage.constant && !type.isFloat())
    result.known = rangeOf(storage.constant->words);
  result.owner = this;
  result.storage = std::make_shared<Expr::Storage>(std::move(storage));
  result.scalar = type;
  result.sizes.assign(shape);
  return result;
}

Expr GraphBuilder::wrap(Value value, Scalar type) {
  hasFloat64 |= type.isFloat() && type.bits == 64;
  return make({std::nullopt, value}, shapeOf(value), type);
}

Expr GraphBuilder::stored(ArrayRef<int64_t> shape, Scalar type,
                          std::vector<Word> words, bool isClipped) {
  budget += limits::foldedPerStored * std::ssize(words);
  Tensor tensor{Shape(shape), type.format(), std::move(words)};
  return make(
      {.constant = std::move(tensor), .value = {}, .isClipped = isClipped},
      shape, type);
}

void GraphBuilder::chargeFolding(int64_t elements) {
  budget -= elements;
  if (budget < 0)
    refuse("the constants that the model computes are past the limit of {0} "
           "elements, and {1} for each that it stores",
           limits::foldedElements, limits::foldedPerStored);
}

Expr GraphBuilder::tabulate(ArrayRef<int64_t> shape, Scalar type,
                            function_ref<double(int64_t)> element) {
  chargeFolding(checkedCount(shape));
  Tensor tensor{Shape(shape), type.format(),
                std::vector<Word>(elementCount(shape))};
  for (auto [index, word] : llvm::enumerate(tensor.words))
    word = toWord(element(index), type);
  return make({std::move(tensor), {}}, shape, type);
}

Expr GraphBuilder::full(ArrayRef<int64_t> shape, double value, Scalar type) {
  return tabulate(shape, type, [&](int64_t) { return value; });
}

Expr GraphBuilder::list(ArrayRef<int64_t> values, Scalar type) {
  return tabulate(std::ssize(values), type,
                  [&](int64_t index) { return values[index]; });
}

Expr GraphBuilder::iota(int64_t size, int64_t axis, int64_t rank, Scalar type) {
  Shape shape(rank, 1);
  shape[axis] = size;
  return tabulate(shape, type, [](int64_t index) { return index; });
}

/// The steps of evaluating an operator, in elements or their equivalent.
static int64_t workOf(Operation *op) {
  // Products are vectorised, so many MACs take as long as one element
  // elsewhere.
  constexpr int64_t macsPerElement = 64;
  int64_t count = elementCount(shapeOf(op->getResult(0)));
  if (auto product = dyn_cast<ProductOpInterface>(op))
    return count * (1 + product.getDepth() / macsPerElement);
  if (auto pool = dyn_cast<PoolOp>(op))
    return count * elementCount(pool.getKernel());
  if (isa<ReduceOp>(op))
    return elementCount(shapeOf(op->getOperand(0)));
  return count;
}

Tensor GraphBuilder::fold(ArrayRef<Expr> operands, Type type, Create create) {
  Block scratch;
  SmallVector<Expr> plain;
  std::deque<Tensor> copies;
  SmallVector<const Tensor *> inputs;
  for (const Expr &operand : operands) {
    Tensor *input = &*plain.emplace_back(operand.packed()).storage->constant;
    // Views share their storage, which takes the shape of each in turn.
    if (input->shape != operand.shape() && llvm::is_contained(inputs, input))
      input = &copies.emplace_back(*input);
    input->shape = operand.shape();
    inputs.push_back(input);
    scratch.addArgument(
        tensorType(builder.getContext(), input->shape, input->format),
        origin.location);
  }
  OpBuilder detached(builder.getContext());
  detached.setInsertionPointToEnd(&scratch);
  Operation *op =
      create(detached, origin.location, type, scratch.getArguments());
  chargeFolding(workOf(op));
  // Any reducer's order of additions is as right as another here.
  return evaluate(op, inputs, {.lanes = 32, .stages = 8});
}

Expr GraphBuilder::emit(ArrayRef<Expr> operands, ArrayRef<int64_t> shape,
                        Scalar type, Create create) {
  if (++operators > limits::operators)
    refuse("the model is past the limit of {0} npu operators",
           limits::operators);
  if (checkedCount(shape) == 0)
    return full(shape, 0, type);
  if (llvm::any_of(operands, [](const Expr &x) { return x.count() == 0; }))
    refuse("an operand is empty");
  Type result = tensorType(builder.getContext(), shape, type.format());
  if (llvm::all_of(operands, std::mem_fn(&Expr::isConstant))) {
    Expr folded = make({fold(operands, result, create), {}}, shape, type);
    // A saturated constant may be seen as an int32 for a while.
    folded.storage->isClipped = llvm::any_of(operands, [](const Expr &x) {
      return x.type().isFloat() || x.retyped(int64).isSaturated();
    });
    return folded;
  }
  SmallVector<Value> values;
  for (const Expr &operand : operands)
    values.push_back(valueOf(operand));
  Operation *op = create(builder, origin.location, result, values);
  origin.name(op);
  return wrap(op->getResult(0), type);
}

Expr GraphBuilder::require(const Expr &x, const Expr &condition,
                           const Twine &message) {
  if (condition.count() == 0 || condition.range().low > 0)
    return x;
  if (condition.isConstant())
    throw Refusal{message.str()};
  // Neither tensor's layout matters, so neither is transposed.
  Value checked =
      origin.create<RequireOp>(builder, x.source().getType(), x.source(),
                               condition.source(), message.str());
  Expr result = x;
  result.storage = wrap(checked, x.type()).storage;
  return result;
}

Value GraphBuilder::valueOf(const Expr &tensor) {
  if (tensor.isSaturated())
    refuse("an {0} constant does not fit the device's 32 bits",
           tensor.type().str());
  Expr plain = tensor.packed();
  std::optional<Tensor> &constant = plain.storage->constant;
  Value &value = plain.storage->value;
  if (value && shapeOf(value) == ArrayRef(tensor.shape()))
    return value;
  if (constant) {
    if (value)
      chargeFolding(tensor.count());
    constant->shape = tensor.shape();
    return value = origin.create<ConstantOp>(builder, *constant);
  }
  return origin.create<ReshapeOp>(
      builder, cast<RankedTensorType>(value.getType()).clone(tensor.shape()),
      value);
}

void GraphBuilder::finish(ArrayRef<Value> results) {
  Operation *end = func::ReturnOp::create(builder, origin.location, results);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*builder.getBlock())))
    if (&op != end && op.use_empty())
      op.erase();
}

} // namespace npu::frontend
