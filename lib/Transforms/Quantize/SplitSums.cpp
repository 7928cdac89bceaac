// --npu-split-sums: rewrites one product as the sum of several.
#include "Common/Overflow.h"
#include "Common/Request.h"
#include "Passes.h"

#include <cmath>

namespace npu::quantizer {
#define GEN_PASS_DEF_SPLITSUMSPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Channels `first` to `last` of a tensor.
static Value sliceChannels(OpBuilder &builder, Origin origin, Value value,
                           int64_t first, int64_t last) {
  Shape shape(shapeOf(value)), offsets(shape.size());
  shape.back() = last - first;
  offsets.back() = first;
  auto slice = origin.create<SliceOp>(
      builder, cast<RankedTensorType>(value.getType()).clone(shape), value,
      offsets, Shape(shape.size(), 1));
  if (!isConstant(value))
    return slice;
  Tensor whole = tensorOf(value);
  Value part = makeConstant(slice, evaluate(slice, {&whole}, {}));
  slice.erase();
  return part;
}

static void split(ProductOpInterface op, int64_t parts) {
  OpBuilder builder(op);
  Origin origin(op);
  int64_t channels = channelsOf(op.getInput());
  Shape biasShape(shapeOf(op.getBias()));
  Value zeros = makeConstant(
      op, Tensor::fromFloats(biasShape, std::vector<float>(biasShape[0])));
  Value sum;
  for (int64_t n = 0; n < parts; ++n) {
    int64_t first = n * channels / parts, last = (n + 1) * channels / parts;
    std::array<Value, 4> operands = {
        sliceChannels(builder, origin, op.getInput(), first, last),
        sliceChannels(builder, origin, op.getWeights(), first, last),
        op.getScale(), n == 0 ? op.getBias() : zeros};
    auto part = cast<ProductOpInterface>(builder.clone(*op));
    part->setOperands(operands);
    part.setClamp({});
    int64_t macs = op.getMacs();
    part->setAttr("source_macs",
                  builder.getI64IntegerAttr(macs * last / channels -
                                            macs * first / channels));
    Value result = part->getResult(0);
    sum = n == 0
              ? result
              : origin.create<ElementwiseOp>(builder, result.getType(),
                                             VectorOp::Add,
                                             ValueRange{sum, result}, nullptr);
  }
  sum.getDefiningOp<ElementwiseOp>().setClamp(op.getClamp());
  op->getResult(0).replaceAllUsesWith(sum);
  Value weights = op.getWeights();
  op->erase();
  if (weights.use_empty() && isConstant(weights))
    weights.getDefiningOp()->erase();
}

static void splitLongSums(const QuantizeContext &context) {
  // Past this, the accumulators are too narrow for the model to be of use.
  constexpr double mostParts = 64;
  for (ProductOpInterface op : context.products()) {
    double needed = leastSum(context, op);
    int64_t channels = channelsOf(op.getInput());
    auto parts = static_cast<int64_t>(
        std::min({std::ceil(needed / accumulatorLimit(context.target)),
                  mostParts, static_cast<double>(channels)}));
    bool isGrouped = channelsOf(op.getWeights()) != channels;
    if (parts > 1 && !isGrouped)
      split(op, parts);
  }
}

namespace npu::quantizer {
namespace {
struct SplitSumsPass : QuantizerPass<impl::SplitSumsPassBase<SplitSumsPass>> {
  using QuantizerPass::QuantizerPass;

  LogicalResult run(QuantizeContext &context) override {
    if (llvm::Error error = checkLayers(context))
      return context.fail(std::move(error));
    splitLongSums(context);
    return success();
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createSplitSums(SharedOptions options) {
  return std::make_unique<SplitSumsPass>(std::move(options));
}
