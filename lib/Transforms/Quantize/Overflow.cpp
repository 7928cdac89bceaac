// The proof that no accumulator overflows, and what makes it succeed.
#include "Overflow.h"

#include "Tables.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

double quantizer::accumulatorLimit(const Target &target) {
  // Doubles round above 2^53, so the proof leaves them a margin there.
  double range = std::ldexp(1.0, static_cast<int>(target.accumulatorBits) - 1);
  return std::min(range - 1, range * (1 - 0x1p-50));
}

double quantizer::heaviestFilter(const Tensor &weights, int64_t depth) {
  const Format &format = weights.format;
  std::array<std::array<double, 256>, maxTerms> magnitudes = {};
  for (auto [table, byByte] : llvm::zip(format.tables, magnitudes))
    for (auto [byte, magnitude] : llvm::enumerate(byByte)) {
      int8_t exponent = table.exponents[byte % table.exponents.size()];
      if (exponent != CodingTable::zero)
        magnitude =
            std::ldexp(1.0, exponent - format.point - format.unitExponent());
    }
  double heaviest = 0;
  for (size_t first = 0; first < weights.words.size(); first += depth) {
    double sum = 0;
    for (Word word : ArrayRef(weights.words).slice(first, depth)) {
      if (format.isFixed())
        sum += std::abs(static_cast<int32_t>(word));
      for (size_t term = 0; term < format.tables.size(); ++term)
        sum += magnitudes[term][static_cast<uint8_t>(word >> (8 * term))];
    }
    heaviest = std::max(heaviest, sum);
  }
  return heaviest;
}

static LogicalResult checkProduct(ProductOpInterface op, const Target &target) {
  auto fail = [&] {
    return emitError(op->getLoc()) << "layer '" << layerName(op) << "' ";
  };
  if (holdsFloats(op.getWeights()))
    return fail() << "multiplies floats, which the matrix unit cannot (N6); "
                     "quantize the model first";
  double filter = isConstant(op.getWeights())
                      ? heaviestFilter(tensorOf(op.getWeights()), op.getDepth())
                      : largestInteger(formatOf(op.getWeights())) *
                            static_cast<double>(op.getDepth());
  double sum = filter * largestInteger(formatOf(op.getInput()));
  if (sum <= accumulatorLimit(target))
    return success();
  return fail() << "needs accumulators of " << std::ilogb(sum) + 2
                << " bits, and the target's have " << target.accumulatorBits
                << " (N8); quantize the model for this target in narrower "
                   "formats, or raise accumulator_bits";
}

LogicalResult npu::checkOverflow(ModuleOp module) {
  FailureOr<func::FuncOp> model = getModel(module);
  if (failed(model))
    return failure();
  FailureOr<Target> target = getTarget(module);
  if (failed(target))
    return failure();
  for (auto op : model->front().getOps<ProductOpInterface>())
    if (failed(checkProduct(op, *target)))
      return failure();
  return success();
}

/// About how many of the largest weight one filter adds up to, with room for
/// rounding. Only constant power weights can be narrowed if it is wrong, so for
/// others it is the worst case.
static double filterMass(ProductOpInterface op, const Requirement &weights) {
  auto depth = static_cast<double>(op.getDepth());
  if (!hasFilters(op) || !weights.isPower())
    return depth;
  std::vector<float> values = tensorOf(op.getWeights()).toFloats();
  double mass = 1;
  for (size_t first = 0; first < values.size(); first += op.getDepth()) {
    float sum = 0, peak = 0;
    for (float value : ArrayRef(values).slice(first, op.getDepth())) {
      sum += std::abs(value);
      peak = std::max(peak, std::abs(value));
    }
    if (peak > 0)
      mass = std::max<double>(mass, sum / peak);
  }
  return std::min(1.5 * mass, depth);
}

/// The largestInteger() below which an operand would lose accuracy: for power
/// data, seven exponents.
static double leastInteger(const Requirement &operand) {
  return std::ldexp(1.0, operand.isPower() ? 7 : int(operand.name.bits));
}

OperandLimits quantizer::operandLimits(const Job &job, ProductOpInterface op) {
  auto [input, weights] = job.requirementsOf(op);
  double room = accumulatorLimit(job.target) / filterMass(op, weights);
  if (input.isPower() && weights.isPower())
    return {std::sqrt(room), std::sqrt(room)};
  if (input.isPower())
    return {room / leastInteger(weights), leastInteger(weights)};
  bool mayBeWide = input.anyWidth && 0x1p16 * leastInteger(weights) <= room;
  double widest = mayBeWide ? 0x1p16 : leastInteger(input);
  return {widest, room / widest};
}

/// Channels `first` to `last` of a tensor.
static Value sliceChannels(OpBuilder &builder, Location location, Value value,
                           int64_t first, int64_t last) {
  Shape shape(shapeOf(value)), offsets(shape.size());
  shape.back() = last - first;
  offsets.back() = first;
  auto slice = SliceOp::create(
      builder, location, cast<RankedTensorType>(value.getType()).clone(shape),
      value, offsets, Shape(shape.size(), 1));
  if (!isConstant(value))
    return slice;
  Tensor whole = tensorOf(value);
  Value part = makeConstant(slice, evaluate(slice, {&whole}, {}));
  slice.erase();
  return part;
}

static void split(ProductOpInterface op, int64_t parts) {
  OpBuilder builder(op);
  Location location = op->getLoc();
  int64_t channels = channelsOf(op.getInput());
  Shape biasShape(shapeOf(op.getBias()));
  Value zeros = makeConstant(
      op, Tensor::fromFloats(biasShape, std::vector<float>(biasShape[0])));
  Value sum;
  for (int64_t n = 0; n < parts; ++n) {
    int64_t first = n * channels / parts, last = (n + 1) * channels / parts;
    std::array<Value, 4> operands = {
        sliceChannels(builder, location, op.getInput(), first, last),
        sliceChannels(builder, location, op.getWeights(), first, last),
        op.getScale(), n == 0 ? op.getBias() : zeros};
    auto part = cast<ProductOpInterface>(builder.clone(*op));
    part->setOperands(operands);
    part.setClamp({});
    int64_t macs = op.getMacs();
    part->setAttr("source_macs",
                  builder.getI64IntegerAttr(macs * last / channels -
                                            macs * first / channels));
    Value result = part->getResult(0);
    sum = n == 0 ? result
                 : ElementwiseOp::create(builder, location, result.getType(),
                                         VectorOp::Add, ValueRange{sum, result},
                                         nullptr);
  }
  sum.getDefiningOp<ElementwiseOp>().setClamp(op.getClamp());
  op->getResult(0).replaceAllUsesWith(sum);
  Value weights = op.getWeights();
  op->erase();
  if (weights.use_empty() && isConstant(weights))
    weights.getDefiningOp()->erase();
}

void quantizer::splitLongSums(const Job &job) {
  // Past this, the accumulators are too narrow for the model to be of use.
  constexpr double mostParts = 64;
  for (ProductOpInterface op : job.products()) {
    auto [input, weights] = job.requirementsOf(op);
    double needed =
        leastInteger(input) * leastInteger(weights) * filterMass(op, weights);
    int64_t channels = channelsOf(op.getInput());
    auto parts = static_cast<int64_t>(
        std::min({std::ceil(needed / accumulatorLimit(job.target)), mostParts,
                  static_cast<double>(channels)}));
    bool isGrouped = channelsOf(op.getWeights()) != channels;
    if (parts > 1 && !isGrouped && holdsFloats(op->getResult(0)))
      split(op, parts);
  }
}
