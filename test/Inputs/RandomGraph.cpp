// Grows a model one operator at a time, and evaluates it on the way.
#include "RandomGraph.h"

#include "npu/Interpreter/Interpreter.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using test::Random;
using enum FormatKind;

namespace {
using Kinds = std::initializer_list<FormatKind>;
constexpr Kinds anyKind = {Float32, Int32, Fixed, Fixed, Power};
constexpr Kinds realKinds = {Float32, Fixed, Fixed, Power};
constexpr Kinds plainKinds = {Float32, Float32, Int32, Fixed};

class Grower {
public:
  Grower(Random &random, const Target &target, MLIRContext *context)
      : random(random), target(target),
        builder(UnknownLoc::get(context), context) {}
  test::RandomGraph grow(test::Family family);

private:
  int64_t size(int64_t usual, int64_t most) {
    return random.between(1, random.oneIn(4) ? most : usual);
  }
  int64_t axisOf(Value value) { return size(rankOf(value), rankOf(value)) - 1; }
  static int64_t rankOf(Value value) { return std::ssize(shapeOf(value)); }
  Type typeOf(ArrayRef<int64_t> shape, const Format &format = {}) {
    return tensorType(builder.getContext(), shape, format);
  }
  DenseI64ArrayAttr array(ArrayRef<int64_t> values) {
    return builder.getDenseI64ArrayAttr(values);
  }

  Shape shapeFor(int64_t elements, int64_t rank);
  Format formatFor(FormatKind kind, float largest);
  Value neuronsFor(int64_t rank) {
    return target.hasMultipliers() ? operand({Fixed}, rank)
                                   : operand({Fixed, Fixed, Power}, rank);
  }
  Tensor noise(ArrayRef<int64_t> shape, FormatKind kind, float largest = 4);
  Value constant(const Tensor &tensor);
  Value input(const Tensor &tensor);
  Value add(Operation *op);
  Value finish(Operation *op, Kinds kinds);
  Value convert(Value value, Kinds kinds);
  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value operand(Kinds kinds, int64_t rank = 0);
  Value partner(ArrayRef<int64_t> shape, FormatKind kind);
  Value weightsFor(Value neurons, ArrayRef<int64_t> shape);
  std::pair<Value, Value> scaleAndBias(Value weights, int64_t channels);

  struct Windows {
    Shape kernel, strides, dilations, pads = Shape(4), result;
  };
  Windows windowsOn(ArrayRef<int64_t> shape);

  Value conv();
  Value matmul();
  Value pool();
  Value elementwise();
  Value lookup();
  Value reduce();
  Value segmentReduce();
  Value transpose();
  Value slice();
  Value concat();
  Value pad();
  Value gather();
  Value require();

  Random &random;
  const Target &target;
  ImplicitLocOpBuilder builder;
  func::FuncOp model;
  /// Avoids what ends a run of bands: power results, and rows of padding alone.
  bool isChain = false;
  DenseMap<Value, Tensor> tensors;
  SmallVector<Value> computed;
  std::vector<HostArray> inputs;
};
} // namespace

Shape Grower::shapeFor(int64_t elements, int64_t rank) {
  Shape shape(rank, 1);
  for (int64_t factor = 2; elements > 1; ++factor)
    for (; elements % factor == 0; elements /= factor)
      shape[std::max(size(rank, rank), size(rank, rank)) - 1] *= factor;
  return shape;
}

/// One in which `largest` about fits.
Format Grower::formatFor(FormatKind kind, float largest) {
  int top = std::clamp(std::ilogb(largest), -20, 20);
  if (kind == Fixed) {
    Format format = random.fixed();
    format.point = static_cast<int>(format.bits) - 2 - top + random.oneIn(3);
    return format;
  }
  if (kind == Power) {
    Format format = random.power(4);
    format.point = 3 - top;
    // Terms with one table may lie side by side.
    if (random.oneIn(3))
      llvm::fill(format.tables, CodingTable(format.tables[0]));
    return format;
  }
  return kind == Int32 ? Format::int32() : Format::float32();
}

/// Sometimes with stretches of zeros, which make weight blocks to skip.
Tensor Grower::noise(ArrayRef<int64_t> shape, FormatKind kind, float largest) {
  std::vector<float> values(elementCount(shape));
  int64_t row = values.size() / shape[0];
  int64_t stretch = random.oneIn(4) ? size(row, row) : row;
  for (auto [n, value] : llvm::enumerate(values))
    value = n % row / stretch % 2 ? 0 : random.real(-largest, largest);
  return Tensor::fromFloats(shape, values, formatFor(kind, largest));
}

Value Grower::constant(const Tensor &tensor) {
  Value value = ConstantOp::create(builder, tensor);
  tensors[value] = tensor;
  return value;
}

Value Grower::input(const Tensor &tensor) {
  Value value = model.front().addArgument(typeOf(tensor.shape, tensor.format),
                                          builder.getLoc());
  HostArray &array = inputs.emplace_back(HostArray::from<float>(
      HostType::Float32, tensor.shape, tensor.toFloats()));
  tensors[value] =
      Tensor::fromFloats(tensor.shape, array.values<float>(), tensor.format);
  computed.push_back(value);
  return value;
}

Value Grower::add(Operation *op) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return &tensors.at(value); });
  Tensor tensor = evaluate(
      op, SmallVector<const Tensor *>(operands.begin(), operands.end()),
      target.reducer());
  tensors[op->getResult(0)] = std::move(tensor);
  return op->getResult(0);
}

/// Gives an operator with a float32 result a format, and maybe a clamp.
Value Grower::finish(Operation *op, Kinds kinds) {
  Value result = add(op);
  FormatKind kind = random.pick(kinds);
  if (isChain && kind == Power && llvm::is_contained(kinds, Fixed))
    kind = Fixed;
  float largest = 0;
  for (float value : tensors[result].toFloats())
    largest =
        std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  if (auto clamped = dyn_cast<ClampedOpInterface>(op);
      clamped && random.oneIn(3))
    clamped.setClamp(random.pick<Clamp>(
        {{.low = 0}, {-largest / 3, largest / 2}, {.high = largest / 4}}));
  result.setType(typeOf(shapeOf(result), formatFor(kind, largest)));
  return add(op);
}

Value Grower::convert(Value value, Kinds kinds) {
  if (llvm::is_contained(kinds, formatOf(value).kind))
    return value;
  return finish(ElementwiseOp::create(builder, typeOf(shapeOf(value)),
                                      VectorOp::Copy, value, nullptr),
                kinds);
}

Value Grower::reshape(Value value, ArrayRef<int64_t> shape) {
  if (shapeOf(value) == shape)
    return value;
  value = convert(value, plainKinds);
  return add(ReshapeOp::create(builder, typeOf(shape, formatOf(value)), value));
}

/// Mostly the latest result. A rank of 0 stands for any.
Value Grower::operand(Kinds kinds, int64_t rank) {
  Value value;
  if (isChain)
    value = computed.back();
  else if (!computed.empty() && !random.oneIn(8))
    value = computed.end()[-size(1, std::ssize(computed))];
  if (!value || tensors[value].words.size() > 30000) {
    Shape shape = {size(1, 3), size(8, 14), size(8, 14), size(8, 40)};
    value = input(noise(shape, random.pick(kinds)));
  }
  if (rank == 0 && random.oneIn(5))
    rank = size(3, 6);
  if (rank != 0 && rank != rankOf(value))
    value = reshape(value, shapeFor(elementCount(shapeOf(value)), rank));
  return convert(value, kinds);
}

/// An earlier result of that size if there is one, or else a new tensor.
Value Grower::partner(ArrayRef<int64_t> shape, FormatKind kind) {
  for (Value value : computed)
    if (elementCount(shapeOf(value)) == elementCount(shape) && random.oneIn(2))
      return convert(reshape(value, shape), {kind});
  if (random.oneIn(2))
    return constant(noise(shape, kind));
  return convert(input(noise(shape, random.pick({kind, Float32}))), {kind});
}

Value Grower::weightsFor(Value neurons, ArrayRef<int64_t> shape) {
  FormatKind kind = target.hasMultipliers() ||
                            (formatOf(neurons).isPower() && random.oneIn(2))
                        ? Fixed
                        : Power;
  if (shape.size() == 3 && random.oneIn(2))
    return partner(shape, kind);
  Tensor weights = noise(shape, kind);
  if (target.hasMultipliers() && !random.oneIn(4)) {
    weights.format =
        random.fixedTerms(random.oneIn(4) ? 8 : target.cellWeightBits());
    // Any bits will do, and stretches of zeros stay. Later terms have more.
    auto used = llvm::maskTrailingOnes<Word>(8 * weights.format.terms());
    for (Word &word : weights.words)
      word = word == 0 ? 0
                       : random.between(0, UINT32_MAX) &
                             (random.oneIn(3) ? used : 0xff) &
                             (weights.format.bits == 4 ? 0x87878787 : used);
  }
  // Neighbouring channel groups may share a second term.
  size_t run =
      target.lanes * elementCount(shape.drop_front(shape.size() == 3 ? 2 : 1));
  if (weights.format.terms() == 2 && !random.oneIn(4))
    for (size_t sharers = random.between(2, 4), n = 0; n < weights.words.size();
         ++n)
      weights.words[n] = (weights.words[n] & 0xff) |
                         (weights.words[n - n / run % sharers * run] & 0xff00);
  return constant(weights);
}

/// Now and then each term has a scale of its own.
std::pair<Value, Value> Grower::scaleAndBias(Value weights, int64_t channels) {
  Shape scales = {channels};
  if (Format format = formatOf(weights);
      format.isPacked() && weights.getDefiningOp<ConstantOp>() &&
      format.terms() <= target.accumulatorRows && random.oneIn(2))
    scales = {format.terms(), channels};
  return {constant(noise(scales, Float32, 0.1F)),
          constant(noise(channels, Float32))};
}

Grower::Windows Grower::windowsOn(ArrayRef<int64_t> shape) {
  Windows w;
  w.result = Shape(shape);
  for (int axis : {0, 1}) {
    int64_t kernel = w.kernel.emplace_back(size(3, 5));
    int64_t stride = w.strides.emplace_back(size(1, 3));
    int64_t dilation = w.dilations.emplace_back(size(1, 3));
    auto pad = [&] {
      return (isChain ? size(kernel, kernel) : size(2, 5)) - 1;
    };
    int64_t before = w.pads[axis] = pad();
    int64_t lacking = (kernel - 1) * dilation + 1 - shape[axis + 1] - before;
    int64_t after = w.pads[axis + 2] = std::max(pad(), lacking);
    w.result[axis + 1] =
        windowCount(before + shape[axis + 1] + after, kernel, stride, dilation);
  }
  return w;
}

Value Grower::conv() {
  Value neurons = neuronsFor(4);
  Windows w = windowsOn(shapeOf(neurons));
  int64_t channels = shapeOf(neurons)[3];
  int64_t groups = random.pick<int64_t>(
      {1, 1, channels, std::gcd(channels, random.between(2, 6))});
  int64_t filters = w.result[3] =
      groups == 1 && target.lanes <= 12 && random.oneIn(3)
          ? target.lanes * size(4, 6)
          : groups * (groups > 6 ? size(1, 2) : size(9, 40 / groups));
  Value weights = weightsFor(
      neurons, {filters, w.kernel[0], w.kernel[1], channels / groups});
  auto [scale, bias] = scaleAndBias(weights, filters);
  auto op =
      ConvOp::create(builder, typeOf(w.result), neurons, weights, scale, bias,
                     w.strides, w.dilations, w.pads, groups, nullptr, nullptr);
  if (formatOf(neurons).isFixed() && random.oneIn(2))
    op.setPadding(APFloat(tensors[neurons].toFloats().back()));
  return finish(op, realKinds);
}

Value Grower::matmul() {
  Value neurons = neuronsFor(3);
  Shape shape(shapeOf(neurons));
  int64_t channels =
      random.oneIn(4) ? std::min<int64_t>(shape[1], 40) : size(9, 40);
  Value weights =
      weightsFor(neurons, {random.oneIn(2) ? 1 : shape[0], channels, shape[2]});
  shape[2] = channels;
  auto [scale, bias] = scaleAndBias(weights, channels);
  return finish(MatMulOp::create(builder, typeOf(shape), neurons, weights,
                                 scale, bias, nullptr, nullptr),
                realKinds);
}

Value Grower::pool() {
  Value value = operand(realKinds, 4);
  Windows w = windowsOn(shapeOf(value));
  auto kind = random.pick<ReduceKind>();
  return finish(PoolOp::create(builder, typeOf(w.result), kind, value, w.kernel,
                               w.strides, w.dilations, w.pads,
                               APFloat(random.real(0, 1)), nullptr),
                realKinds);
}

Value Grower::elementwise() {
  VectorOp op = random.pick({random.pick<VectorOp>(), random.pick<VectorOp>(),
                             VectorOp::Add, VectorOp::Copy});
  bool isInteger = isIntegerOnly(op) || random.oneIn(8);
  SmallVector<Value> operands = {isInteger ? operand({Int32})
                                           : operand(anyKind)};
  Shape shape(shapeOf(operands[0]));
  if (int64_t &extent = shape[axisOf(operands[0])]; extent == 1)
    extent = size(1, 5);
  while (operands.size() < arity(op)) {
    Shape own = shape;
    if (random.oneIn(2))
      for (int64_t &extent : own)
        extent = random.oneIn(2) ? 1 : extent;
    Value other = partner(own, isInteger ? Int32 : random.pick(anyKind));
    operands.insert(operands.begin() + random.between(0, 1), other);
  }
  return finish(
      ElementwiseOp::create(builder, typeOf(shape), op, operands, nullptr),
      anyKind);
}

/// Half are of an operator that can do the look-up itself.
Value Grower::lookup() {
  Value value =
      random.oneIn(2)
          ? operand(realKinds)
          : (this->*random.pick({&Grower::conv, &Grower::elementwise}))();
  if (Operation *op = value.getDefiningOp();
      op && value.use_empty() && isa<ClampedOpInterface>(op)) {
    value.setType(typeOf(shapeOf(value)));
    add(op);
  }
  PiecewiseLinear function{static_cast<int16_t>(random.between(-1, 5)),
                           static_cast<int16_t>(random.between(-50, 0))};
  for (float &number :
       llvm::concat<float>(function.slopes, function.intercepts))
    number = random.real(-2, 2);
  return finish(
      LookupOp::create(builder, typeOf(shapeOf(value)), value,
                       FunctionAttr::get(builder.getContext(), function)),
      realKinds);
}

Value Grower::reduce() {
  Value value = operand(plainKinds);
  Shape shape(shapeOf(value));
  shape.back() = 1;
  return finish(ReduceOp::create(builder, typeOf(shape),
                                 random.pick<ReduceKind>(), value),
                plainKinds);
}

Value Grower::segmentReduce() {
  Value value = operand(plainKinds, 1);
  Shape lengths;
  int64_t longest = random.pick({9, 2000});
  for (int64_t left = shapeOf(value)[0]; left > 0; left -= lengths.back())
    lengths.push_back(std::min(left, size(6, longest)));
  return finish(SegmentReduceOp::create(builder, typeOf(std::ssize(lengths)),
                                        random.pick<ReduceKind>(), value,
                                        lengths),
                plainKinds);
}

Value Grower::transpose() {
  Value value = operand(plainKinds);
  Shape order, shape;
  for (auto [axis, extent] : llvm::enumerate(shapeOf(value))) {
    int64_t place = random.between(0, std::ssize(order));
    order.insert(order.begin() + place, axis);
    shape.insert(shape.begin() + place, extent);
  }
  return add(TransposeOp::create(builder, typeOf(shape, formatOf(value)), value,
                                 order));
}

Value Grower::slice() {
  Value value = operand(plainKinds);
  Shape offsets, steps, shape;
  for (int64_t extent : shapeOf(value)) {
    int64_t offset = offsets.emplace_back(size(1, extent) - 1);
    int64_t most = (extent - 1 - offset) / steps.emplace_back(size(1, 3)) + 1;
    shape.push_back(most + 1 - size(1, most));
  }
  return add(SliceOp::create(builder, typeOf(shape, formatOf(value)), value,
                             offsets, steps));
}

Value Grower::concat() {
  SmallVector<Value> parts = {operand(plainKinds)};
  Format format = formatOf(parts[0]);
  int64_t axis = axisOf(parts[0]);
  Shape shape(shapeOf(parts[0]));
  for (int64_t more = size(1, 3); more > 0; --more) {
    Shape own(shapeOf(parts[0]));
    shape[axis] += own[axis] = random.pick({own[axis], size(2, 5)});
    Value part = partner(own, format.kind);
    if (formatOf(part) != format)
      part = add(ElementwiseOp::create(builder, typeOf(own, format),
                                       VectorOp::Copy, part, nullptr));
    parts.push_back(part);
  }
  return add(ConcatOp::create(builder, typeOf(shape, format), parts, axis));
}

Value Grower::pad() {
  Value value = operand(plainKinds);
  Shape low, high, shape(shapeOf(value));
  for (int64_t &extent : shape) {
    extent += low.emplace_back(size(1, 4) - 1);
    extent += high.emplace_back(size(1, 4) - 1);
  }
  return add(PadOp::create(builder, typeOf(shape, formatOf(value)), value, low,
                           high,
                           APFloat(random.pick({0.0F, random.real(-3, 3)}))));
}

/// Some of the indices lie outside the rows.
Value Grower::gather() {
  Value value = operand(plainKinds, 3);
  Shape shape(shapeOf(value));
  std::vector<float> rows(size(6, 30));
  for (float &row : rows)
    row = static_cast<float>(random.between(-1, shape[1]));
  shape[1] = std::ssize(rows);
  Tensor indices = Tensor::fromFloats(shape[1], rows, Format::int32());
  return add(
      GatherOp::create(builder, typeOf(shape, formatOf(value)), value,
                       random.oneIn(3) ? constant(indices) : input(indices)));
}

/// That no element has one value, which now and then some element has.
Value Grower::require() {
  Value value = operand({Int32});
  Tensor banned{Shape(rankOf(value), 1), Format::int32(), {}};
  banned.words = {random.oneIn(4) ? tensors[value].words.back() : 12345};
  auto compare = [&](VectorOp op, Value a, Value b) {
    return add(ElementwiseOp::create(builder, value.getType(), op,
                                     ValueRange{a, b}, nullptr));
  };
  Value isBanned = compare(VectorOp::Equal, value, constant(banned));
  banned.words = {1};
  Value holds = compare(VectorOp::Xor, isBanned, constant(banned));
  return add(
      RequireOp::create(builder, value.getType(), value, holds, "banned"));
}

test::RandomGraph Grower::grow(test::Family family) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getLoc());
  setTarget(*module, target);
  builder.setInsertionPointToEnd(module->getBody());
  model =
      func::FuncOp::create(builder, "model", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(model.addEntryBlock());

  using G = Grower;
  isChain = family == test::Family::Chain;
  if (isChain)
    input(noise({1, random.between(40, 70), random.between(12, 20), 8}, Fixed));
  for (int64_t layer = 0, count = size(5, 10); layer < count; ++layer) {
    builder.setLoc(NameLoc::get(builder.getStringAttr("layer" + Twine(layer))));
    auto next = random.pick(
        {&G::conv,        &G::conv,        &G::conv,   &G::conv,
         &G::matmul,      &G::matmul,      &G::pool,   &G::elementwise,
         &G::elementwise, &G::elementwise, &G::reduce, &G::segmentReduce,
         &G::transpose,   &G::slice,       &G::concat, &G::pad,
         &G::gather,      &G::require,     &G::lookup, &G::lookup});
    if (isChain)
      next = random.pick(
          {&G::conv, &G::conv, &G::pool, &G::elementwise, &G::lookup});
    computed.push_back((this->*next)());
  }

  SmallVector<Value> results;
  for (Value value : computed)
    if (value.use_empty() || random.oneIn(8))
      results.push_back(value);
  func::ReturnOp::create(builder, results);
  model.setType(builder.getFunctionType(model.front().getArgumentTypes(),
                                        ValueRange(results).getTypes()));
  return {std::move(module), std::move(inputs)};
}

test::RandomGraph test::randomGraph(Random &random, const Target &target,
                                    Family family, MLIRContext *context) {
  return Grower(random, target, context).grow(family);
}
