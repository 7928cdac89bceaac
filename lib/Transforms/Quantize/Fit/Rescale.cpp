// Most operators take a gain and an offset into constants that they have. The
// others get a straight line as their function (U9), or a multiply-add.
#include "Fit/Rescale.h"

#include "npu/Dialect/Npu/Layer.h"
#include "npu/Machine/Cost.h"
#include "npu/Support/Arithmetic.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static void mapConstant(OpOperand &use, Rescaling map) {
  std::vector<float> values = tensorOf(use.get()).toFloats();
  llvm::transform(values, values.begin(), map);
  replaceConstant(use, Tensor::fromFloats(shapeOf(use.get()), values));
}

static Value numberLike(Value tensor, OpBuilder &builder, Origin origin,
                        float number) {
  return origin.create<ConstantOp>(
      builder, Tensor::fromFloats(Shape(shapeOf(tensor).size(), 1), number));
}

/// Whether an operator is `x * scale + bias`, where any may be missing.
static bool isAffine(ElementwiseOp op) {
  return llvm::is_contained({VectorOp::Copy, VectorOp::Mul, VectorOp::MulAdd},
                            op.getKind()) &&
         llvm::all_of(op.getInputs().drop_front(), [](Value input) {
           return isConstant(input) && holdsFloats(input);
         });
}

/// Rescales an operator's result by its own constants, if it can.
static bool absorb(Operation *op, Rescaling rescaling) {
  Rescaling gain{rescaling.gain};
  if (auto lookup = dyn_cast<LookupOp>(op)) {
    PiecewiseLinear function = lookup.getFunction().getSegments();
    llvm::transform(function.slopes, function.slopes.begin(), gain);
    llvm::transform(function.intercepts, function.intercepts.begin(),
                    rescaling);
    lookup.setFunctionAttr(FunctionAttr::get(op->getContext(), function));
    return true;
  }
  if (auto product = dyn_cast<ProductOpInterface>(op)) {
    mapConstant(scaleUse(product), gain);
    mapConstant(biasUse(product), rescaling);
  } else if (auto affine = dyn_cast<ElementwiseOp>(op);
             affine && isAffine(affine)) {
    OpBuilder builder(op);
    while (op->getNumOperands() < 3)
      affine.getInputsMutable().append(
          numberLike(affine, builder, op, op->getNumOperands() == 1 ? 1 : 0));
    affine.setKind(VectorOp::MulAdd);
    mapConstant(op->getOpOperand(1), gain);
    mapConstant(op->getOpOperand(2), rescaling);
  } else {
    return false;
  }
  auto clamped = cast<ClampedOpInterface>(op);
  clamped.setClamp(
      {rescaling(clamped.getClamp().low), rescaling(clamped.getClamp().high)});
  return true;
}

static int64_t vectorCycles(Value value, const Target &target) {
  return ceilDiv(sizeOf(value), target.vectorLanes);
}

static int64_t functionCycles(const Target &target) {
  return ceilDiv(sizeof(PiecewiseLinear), target.dramBytesPerCycle);
}

/// Of the rescaled values, with the gain and the offset undone and a bit to
/// spare.
static Format wideFormatFor(const Format &format, Rescaling rescaling) {
  Codec codec(format);
  float peak = std::max(-rescaling.undo(codec.lowest()),
                        rescaling.undo(codec.highest()));
  return Format::fixed(16, true,
                       std::clamp(13 - std::ilogb(peak), minPoint, maxPoint));
}

Value quantizer::rescale(Value value, Rescaling rescaling, const Format &format,
                         const Target &target) {
  Operation *source = value.getDefiningOp();
  if (source && absorb(source, rescaling))
    return value;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Origin origin(value);
  Operation *added = nullptr;
  if (isa_and_present<ElementwiseOp>(source) &&
      functionCycles(target) < vectorCycles(value, target)) {
    auto one = [&](float number) {
      return builder.getDenseF32ArrayAttr(number);
    };
    added = origin.create<LookupOp>(builder, value.getType(), value,
                                    FunctionAttr::get(value.getContext(), 0, 0,
                                                      one(rescaling.gain),
                                                      one(rescaling.offset)));
  } else {
    std::array operands = {
        value, numberLike(value, builder, origin, rescaling.gain),
        numberLike(value, builder, origin, rescaling.offset)};
    added = origin.create<ElementwiseOp>(builder, value.getType(),
                                         VectorOp::MulAdd, operands, nullptr);
  }
  value.replaceAllUsesExcept(added->getResult(0), added);
  if (source)
    added->setDiscardableAttrs(source->getDiscardableAttrDictionary());
  else
    value.setType(tensorType(value.getContext(), shapeOf(value),
                             wideFormatFor(format, rescaling)));
  return added->getResult(0);
}

double quantizer::cyclesToRescale(Value value, const Target &target) {
  Operation *source = value.getDefiningOp();
  if (isa_and_present<ProductOpInterface>(source) || passesElementsOn(source))
    return 0;
  int64_t cycles = vectorCycles(value, target);
  if (!source)
    cycles += sizeOf(value) / target.dramBytesPerCycle + target.dramLatency / 4;
  if (auto elementwise = dyn_cast_if_present<ElementwiseOp>(source))
    cycles =
        isAffine(elementwise) ? 0 : std::min(cycles, functionCycles(target));
  return static_cast<double>(cycles);
}

void quantizer::undoRescaling(ProductOpInterface op, Rescaling rescaling) {
  mapConstant(scaleUse(op), {1 / rescaling.gain});
  if (rescaling.offset == 0)
    return;
  if (auto conv = dyn_cast<ConvOp>(op.getOperation());
      conv && llvm::any_of(conv.getPads(), [](int64_t pad) { return pad > 0; }))
    conv.setPadding(APFloat(rescaling(op.getPaddingValue())));
  // Each sum gains the offset times its weights, which the bias takes off.
  Tensor weights = tensorOf(op.getWeights());
  std::vector<float> scales = tensorOf(op.getScale()).toFloats(),
                     biases = tensorOf(op.getBias()).toFloats();
  std::vector<double> gained(biases.size());
  for (size_t set = 0; set < scales.size() / biases.size(); ++set) {
    std::vector<float> values =
        (op.hasTermScales() ? weights.term(set) : weights).toFloats();
    for (auto [channel, sum] : llvm::enumerate(gained))
      sum += llvm::sum_of(
                 ArrayRef(values).slice(channel * op.getDepth(), op.getDepth()),
                 0.0) *
             scales[set * biases.size() + channel] * rescaling.offset;
  }
  for (auto [bias, sum] : llvm::zip(biases, gained))
    bias = static_cast<float>(bias - sum);
  replaceConstant(biasUse(op), Tensor::fromFloats(std::ssize(biases), biases));
}

void quantizer::scaleRows(Value value) {
  auto readers = llvm::to_vector(value.getUsers());
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  // The work belongs to the first layer that needs it.
  Origin origin(*llvm::min_element(readers, [](Operation *a, Operation *b) {
    return a->isBeforeInBlock(b);
  }));
  auto typeOf = [&](ArrayRef<int64_t> shape, const Format &format = {}) {
    return tensorType(value.getContext(), shape, format);
  };
  auto emit = [&](VectorOp kind, Type type, ValueRange operands,
                  Clamp clamp = {}) -> Value {
    return origin.create<ElementwiseOp>(builder, type, kind, operands,
                                        toBounds(value.getContext(), clamp));
  };
  Type column = typeOf({shapeOf(value)[0], shapeOf(value)[1], 1});
  Value peaks = origin.create<ReduceOp>(
      builder, column, ReduceKind::Max,
      emit(VectorOp::Abs, typeOf(shapeOf(value)), value));
  Value scales = emit(VectorOp::Mul, column,
                      {peaks, numberLike(value, builder, origin, 1 / rowTop)},
                      {.low = leastRowScale});
  Value inverses = emit(VectorOp::Div, column,
                        {numberLike(value, builder, origin, 1), scales});
  Value rows = emit(VectorOp::Mul, typeOf(shapeOf(value), rowFormat()),
                    {value, inverses});

  for (auto op : llvm::map_range(readers, llvm::CastTo<MatMulOp>)) {
    builder.setInsertionPointAfter(op);
    origin = Origin(op);
    Tensor bias = tensorOf(op.getBias());
    replaceConstant(biasUse(op), Tensor{bias.shape, bias.format,
                                        std::vector<Word>(bias.words.size())});
    bias.shape = {1, 1, bias.shape[0]};
    Value result = emit(VectorOp::MulAdd, op.getType(),
                        {op, scales, origin.create<ConstantOp>(builder, bias)},
                        op.getClamp());
    result.getDefiningOp()->setDiscardableAttrs(
        op->getDiscardableAttrDictionary());
    op.getResult().replaceAllUsesExcept(result, result.getDefiningOp());
    op.getResult().setType(typeOf(shapeOf(op)));
    op.setClamp({});
    op.getInputMutable().assign(rows);
  }
}

double quantizer::cyclesToScaleRows(Value value, const Target &target) {
  // Three operations on the tensor, and for each row a division. Half of the
  // multiplication of each result overlaps with its product.
  int64_t cycles =
      3 * vectorCycles(value, target) +
      lapsOf(VectorOp::Div) *
          ceilDiv(sizeOf(value) / channelsOf(value), target.vectorLanes) +
      target.dramLatency;
  for (Operation *reader : value.getUsers())
    cycles += vectorCycles(reader->getResult(0), target) / 2;
  return static_cast<double>(cycles);
}
