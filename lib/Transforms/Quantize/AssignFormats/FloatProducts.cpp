// Picks the products that must stay in float, and rewrites them.
#include "AssignFormats/FloatProducts.h"

#include "Common/Goal.h"
#include "Common/Request.h"
#include "npu/Dialect/Npu/Channels.h"
#include "npu/Dialect/Npu/Limits.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static int64_t macsOf(ProductOpInterface op) {
  return sizeOf(op->getResult(0)) * op.getDepth();
}

/// The multiply-accumulates that count as small. The vector unit is some tens
/// of times slower than the array, so a 64th of a model takes it about as long
/// as the rest takes the array. Any model may have a few million.
static int64_t smallMacs(const QuantizeContext &context) {
  constexpr int64_t always = 1 << 22, share = 64;
  int64_t total =
      llvm::sum_of(llvm::map_range(context.products(), macsOf), int64_t{0});
  return std::clamp(total / share, always, maxTensorElements);
}

std::vector<ProductOpInterface>
quantizer::chooseFloatProducts(const QuantizeContext &context,
                               const Choices &choices, const FormatPlan &plan,
                               double miss) {
  const QuantizeOptions &options = context.options;
  double stricter = std::max(Goal(options).db - Goal::defaultDb, 0.0);
  if (limitsFormats(options) || !std::isfinite(miss) ||
      miss <= powerRatio(stricter))
    return {};
  // Predictions give each layer's share of the noise that was measured.
  std::vector<std::pair<double, size_t>> ranked;
  double total = 0;
  for (size_t layer = 0; layer < choices.layers.size(); ++layer)
    total +=
        ranked.emplace_back(choices.noiseOf(plan.picked, layer), layer).first;
  llvm::sort(ranked, std::greater());
  std::vector<ProductOpInterface> chosen;
  double rest = total;
  int64_t macs = 0, most = smallMacs(context);
  for (auto [noise, layer] : ranked) {
    if (rest * miss <= total)
      break;
    macs += macsOf(chosen.emplace_back(choices.layers[layer].op));
    rest -= noise;
    // Its rewriting would hold for one size only.
    if (macs > most || chosen.back()->hasAttr(variantsAttrName))
      return {};
  }
  return chosen;
}

namespace {
/// Makes operators of floats in a product's layer, just before it.
struct Rewriter {
  OpBuilder builder;
  Origin origin;

  Type floats(ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape, builder.getF32Type());
  }
  Value reshape(Value x, ArrayRef<int64_t> shape) {
    if (isConstant(x)) {
      Tensor tensor = tensorOf(x);
      tensor.shape.assign(shape);
      return origin.create<ConstantOp>(builder, tensor);
    }
    return origin.create<ReshapeOp>(builder, floats(shape), x);
  }
  ElementwiseOp map(VectorOp kind, ArrayRef<int64_t> shape,
                    ValueRange operands) {
    return origin.create<ElementwiseOp>(builder, floats(shape), kind, operands,
                                        nullptr);
  }
  Value windowsOf(ConvOp op);
};
} // namespace

/// Gathers `[positions, groups, 1, depth]`. Padding has no index, and is zeros.
Value Rewriter::windowsOf(ConvOp op) {
  ArrayRef<int64_t> in = shapeOf(op.getInput()), out = shapeOf(op.getResult());
  ArrayRef<int64_t> filters = shapeOf(op.getWeights());
  auto groups = static_cast<int64_t>(op.getGroups());
  int64_t positions = elementCount(out.drop_back()),
          taps = filters[1] * filters[2];
  int64_t count = positions * groups * taps;
  Tensor indices{{count}, Format::int32(), std::vector<Word>(count)};
  for (auto [index, word] : llvm::enumerate(indices.words)) {
    int64_t tap = index % taps, group = index / taps % groups,
            position = index / taps / groups;
    auto source = [&](size_t axis, int64_t place, int64_t offset) {
      return place * op.getStrides()[axis] + offset * op.getDilations()[axis] -
             op.getPads()[axis];
    };
    int64_t y = source(0, position / out[2] % out[1], tap / filters[2]);
    int64_t x = source(1, position % out[2], tap % filters[2]);
    int64_t image = position / out[2] / out[1];
    bool isInside = y >= 0 && y < in[1] && x >= 0 && x < in[2];
    word = isInside ? ((image * in[1] + y) * in[2] + x) * groups + group : -1;
  }
  Value rows = reshape(op.getInput(),
                       {1, sizeOf(op.getInput()) / filters[3], filters[3]});
  Value windows = origin.create<GatherOp>(
      builder, floats({1, count, filters[3]}), rows, makeConstant(op, indices));
  return reshape(windows, {positions, groups, 1, op.getDepth()});
}

void quantizer::moveToVectorUnit(ProductOpInterface op) {
  Rewriter rewriter{OpBuilder(op), Origin(op)};
  Value result = op->getResult(0), input, weights = op.getWeights();
  Shape shape(shapeOf(result)), terms;
  int64_t channels = shape.back(), depth = op.getDepth();
  if (auto conv = dyn_cast<ConvOp>(op.getOperation())) {
    input = rewriter.windowsOf(conv);
    int64_t groups = shapeOf(input)[1];
    terms = {shapeOf(input)[0], groups, channels / groups, depth};
    weights = rewriter.reshape(weights, {1, groups, channels / groups, depth});
  } else {
    input = rewriter.reshape(op.getInput(), {shape[0], shape[1], 1, depth});
    terms = {shape[0], shape[1], channels, depth};
    weights =
        rewriter.reshape(weights, {shapeOf(weights)[0], 1, channels, depth});
  }
  Value products = rewriter.map(VectorOp::Mul, terms, {input, weights});
  terms.back() = 1;
  Value sums = rewriter.origin.create<ReduceOp>(
      rewriter.builder, rewriter.floats(terms), ReduceKind::Sum, products);
  Shape perChannel(shape.size(), 1);
  perChannel.back() = channels;
  ElementwiseOp last =
      rewriter.map(VectorOp::MulAdd, shape,
                   {rewriter.reshape(sums, shape),
                    rewriter.reshape(op.getScale(), perChannel),
                    rewriter.reshape(op.getBias(), perChannel)});
  last.setClamp(op.getClamp());
  for (StringRef name : {channelGainsAttrName, channelOrderAttrName})
    if (Attribute attribute = op->getDiscardableAttr(name))
      last->setDiscardableAttr(name, attribute);
  result.replaceAllUsesWith(last);
  llvm::SetVector<Value> operands(llvm::from_range, op->getOperands());
  op->erase();
  for (Value operand : operands)
    if (operand.use_empty() && isConstant(operand))
      operand.getDefiningOp()->erase();
}
