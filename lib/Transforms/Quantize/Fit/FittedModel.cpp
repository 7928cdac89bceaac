// Runs the float and the quantized model side by side, fitting each layer.
#include "Fit/FittedModel.h"

#include "Fit/Filters.h"
#include "Measure/GoalCheck.h"

#include "npu/Transforms/Estimate.h"
#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
class ModelFitter {
public:
  ModelFitter(const Evaluator &evaluator, FittedModel &fitted)
      : evaluator(evaluator), context(evaluator.context), fitted(fitted),
        kept(judgedValues(Postprocessing(context.body()),
                          evaluator.profile.criteria)),
        reference(context, evaluator.interpreter, evaluator.inputs),
        quantized(context, evaluator.interpreter, evaluator.inputs,
                  fitted.assignment) {}

  void run();

private:
  FittedModel::Constants fit(ProductOpInterface op,
                             const WeightFormats &formats);
  double aloneDb(ProductOpInterface op, ArrayRef<Tensor> constants);
  void runLayer(ProductOpInterface op);

  const Evaluator &evaluator;
  const QuantizeContext &context;
  FittedModel &fitted;
  llvm::SetVector<Value> kept;
  TensorBatch reference, quantized;
  /// The last rounding of each constant that several products share.
  DenseMap<Value, std::shared_ptr<const Tensor>> shared;
};
} // namespace

/// Blocks that are all zero are neither passes nor multiply-accumulates.
static void countPasses(const Tensor &weights, const ProductShape &shape,
                        const Target &target, double sharers, bool isTermByTerm,
                        LayerResult &result) {
  BlockGrid grid(shape, target);
  double live = 0, terms = 0;
  for (auto [mask, share] :
       llvm::zip(liveTerms(weights, grid), grid.shares())) {
    live += mask == 0 ? 0 : share;
    terms +=
        ((mask & 1) + llvm::popcount(mask >> 1U & 0x7fU) / sharers) * share;
  }
  if (isTermByTerm)
    result.passes *=
        live > 0 ? terms / live / (1 + (weights.format.terms() - 1) / sharers)
                 : 0;
  auto all =
      static_cast<double>(shape.positions * shape.channels * shape.depth);
  result.macs = std::min<int64_t>(result.macs, std::llround(live * all));
}

FittedModel::Constants ModelFitter::fit(ProductOpInterface op,
                                        const WeightFormats &formats) {
  size_t count = isFitted(context, op) ? context.fitted.size() : 0;
  std::vector<const Tensor *> inputs = quantized.of(op.getInput());
  std::vector<const Tensor *> references = reference.of(op.getInput());
  FittedFilters filters =
      fitFilters(context, op, formats,
                 {ArrayRef(inputs).take_front(count),
                  ArrayRef(references).take_front(count),
                  fitted.assignment.operandFormatOf(op.getInput()),
                  evaluator.profile.tensors.at(op->getResult(0))});

  std::vector<float> scales = tensorOf(op.getScale()).toFloats();
  std::vector<float> biases = tensorOf(op.getBias()).toFloats();
  for (auto [scale, bias, factor, offset] :
       llvm::zip(scales, biases, filters.weights.scales, filters.offsets)) {
    bias += scale * offset;
    scale *= factor;
  }
  std::shared_ptr<const Tensor> &weights = shared[op.getWeights()];
  if (!weights || *weights != filters.weights.tensor)
    weights = std::make_shared<Tensor>(std::move(filters.weights.tensor));
  return {op, weights, filters.format,
          Tensor::fromFloats(shapeOf(op.getScale()), scales),
          Tensor::fromFloats(shapeOf(op.getBias()), biases)};
}

/// The layer on the float model's operands, converted to their formats.
double ModelFitter::aloneDb(ProductOpInterface op, ArrayRef<Tensor> constants) {
  // So many give the ratio to a tenth of a decibel.
  constexpr size_t enoughElements = 1 << 18;
  std::vector<const Tensor *> wanted = reference.measured(op->getResult(0));
  wanted.resize(
      std::min(wanted.size(), 1 + enoughElements / wanted[0]->words.size()));
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
    return reference.measured(value);
  });
  std::vector<Tensor> results(wanted.size());
  inParallel(std::ssize(results), [&](int64_t n) {
    auto converted = [&](unsigned operand) {
      return fitted.assignment.round(op->getOperand(operand),
                                     operands[operand][n]->toFloats());
    };
    Tensor input = converted(0);
    Tensor weights = constants.empty() ? converted(1) : Tensor();
    std::array<const Tensor *, 4> all = {&input, &weights, operands[2][n],
                                         operands[3][n]};
    llvm::copy(llvm::make_pointer_range(constants), all.begin() + 1);
    results[n] = evaluate(op, all, {});
  });
  return differenceOf(wanted, pointersTo(results)).db();
}

void ModelFitter::runLayer(ProductOpInterface op) {
  LayerResult result{layerName(op).str(), quantized.format(op.getWeights()),
                     fitted.assignment.operandFormatOf(op.getInput()),
                     op.getMacs()};
  auto estimate = [&](const WeightFormat &weights) {
    return estimateProduct(op, weights.after(result.activations),
                           context.target);
  };
  result.passes = estimate({result.weights}).passes;
  std::vector<Tensor> constants;
  if (auto found = fitted.assignment.weights.find(op);
      found != fitted.assignment.weights.end()) {
    const FittedModel::Constants &own =
        fitted.constants.emplace_back(fit(op, found->second));
    result.weights = own.format.format;
    ProductEstimate work = estimate(own.format);
    result.passes = work.passes;
    countPasses(*own.weights, ProductShape(op), context.target,
                own.format.sharers, !work.isSideBySide, result);
    if (context.hasSamples())
      constants = own.asFloats();
  }
  if (!context.hasSamples())
    return fitted.result.layers.push_back(std::move(result));
  reference.run(op);
  result.aloneDb = aloneDb(op, constants);
  reference.release(op, kept);
  quantized.run(op, constants);
  Value sums = op->getResult(0);
  result.accumulatedDb =
      differenceOf(reference.measured(sums), quantized.measured(sums)).db();
  fitted.result.layers.push_back(std::move(result));
}

void ModelFitter::run() {
  std::vector<ProductOpInterface> products = context.products();
  size_t next = 0, total = products.size();
  for (Operation &op : context.body().without_terminator()) {
    if (next < total && &op == products[next]) {
      context.report("Fitting layers", next, total);
      runLayer(products[next++]);
    } else if (!isa<ConstantOp>(op) && context.hasSamples()) {
      reference.run(&op);
      reference.release(&op, kept);
      // A near tie would otherwise swap rows, which no fit can follow.
      if (candidatesOf(&op))
        quantized.set(op.getResult(0), reference.copyOf(op.getResult(0)));
      else
        quantized.run(&op);
    }
    quantized.release(&op, kept);
  }
  context.report("Fitting layers", total, total);
  if (context.hasSamples())
    checkGoal(evaluator, reference, quantized, fitted);
}

FittedModel FittedModel::fit(const Evaluator &evaluator,
                             FormatAssignment assignment) {
  FittedModel fitted{std::move(assignment)};
  ModelFitter(evaluator, fitted).run();

  QuantizeResult &result = fitted.result;
  double passes = 0, macs = 0;
  for (const LayerResult &layer : result.layers) {
    passes += layer.passes * static_cast<double>(layer.macs);
    macs += static_cast<double>(layer.macs);
  }
  result.passesPerMac = macs > 0 ? passes / macs : 0;
  result.fittedSamples = evaluator.context.fitted.size();
  result.measuredSamples = evaluator.context.measured.size();
  return fitted;
}
