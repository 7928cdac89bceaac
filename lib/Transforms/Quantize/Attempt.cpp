// Walks the float and the quantized model side by side, fitting each layer.
#include "Attempt.h"

#include "Fit.h"
#include "Judge.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
class Trial {
public:
  Trial(const Study &study, Attempt &attempt)
      : study(study), job(study.job), attempt(attempt),
        kept(judgedValues(Tail(job.body()), study.profile.criteria)),
        reference(job, study.interpreter, study.inputs),
        quantized(job, study.interpreter, study.inputs, attempt.formats) {}

  void run();

private:
  Attempt::Constants fit(size_t index);
  double aloneDb(ProductOpInterface op, ArrayRef<Tensor> constants);
  void runLayer(size_t index);

  const Study &study;
  const Job &job;
  Attempt &attempt;
  llvm::SetVector<Value> kept;
  Walk reference, quantized;
  /// The last rounding of each constant that several products share.
  DenseMap<Value, std::shared_ptr<const Tensor>> shared;
};
} // namespace

/// Blocks that are all zero are neither passes nor multiply-accumulates.
static void countPasses(const Tensor &weights, const ProductShape &shape,
                        const Target &target, LayerResult &result) {
  BlockGrid grid(shape, target);
  double live = 0, terms = 0;
  for (auto [mask, share] :
       llvm::zip(liveTerms(weights, grid), grid.shares())) {
    live += mask == 0 ? 0 : share;
    terms += llvm::popcount(mask) * share;
  }
  if (weights.format.isPower())
    result.passes = live > 0 ? terms / live : 0;
  auto all =
      static_cast<double>(shape.positions * shape.channels * shape.depth);
  result.macs = std::min<int64_t>(result.macs, std::llround(live * all));
}

Attempt::Constants Trial::fit(size_t index) {
  const Layer &layer = study.layers[index];
  ProductOpInterface op = layer.op;
  size_t count = isFitted(job, op) ? job.fitted.size() : 0;
  std::vector<const Tensor *> inputs = quantized.of(op.getInput());
  std::vector<const Tensor *> references = reference.of(op.getInput());
  FittedFilters fitted = fitFilters(
      job, op, layer.filters.value(), attempt.plan.blocks[index],
      {ArrayRef(inputs).take_front(count),
       ArrayRef(references).take_front(count), quantized.format(op.getInput()),
       study.profile.tensors.at(op->getResult(0))});

  std::vector<float> scales = tensorOf(op.getScale()).toFloats();
  std::vector<float> biases = tensorOf(op.getBias()).toFloats();
  for (auto [scale, bias, factor, offset] :
       llvm::zip(scales, biases, fitted.weights.scales, fitted.offsets)) {
    bias += scale * offset;
    scale *= factor;
  }
  std::shared_ptr<const Tensor> &weights = shared[op.getWeights()];
  if (!weights || *weights != fitted.weights.tensor)
    weights = std::make_shared<Tensor>(std::move(fitted.weights.tensor));
  return {op, weights, Tensor::fromFloats(shapeOf(op.getScale()), scales),
          Tensor::fromFloats(shapeOf(op.getBias()), biases)};
}

/// The layer on the float model's operands, converted to their formats.
double Trial::aloneDb(ProductOpInterface op, ArrayRef<Tensor> constants) {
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
      return convert(*operands[operand][n],
                     quantized.format(op->getOperand(operand)));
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

void Trial::runLayer(size_t index) {
  ProductOpInterface op = study.layers[index].op;
  LayerResult result{layerName(op).str(), quantized.format(op.getWeights()),
                     quantized.format(op.getInput()), op.getMacs()};
  result.passes = result.weights.passes();
  std::vector<Tensor> constants;
  if (study.layers[index].filters) {
    const Attempt::Constants &own = attempt.constants.emplace_back(fit(index));
    result.weights = own.weights->format;
    countPasses(*own.weights, ProductShape(op), job.target, result);
    constants = own.asFloats();
  }
  result.passes *= result.activations.passes();
  reference.run(op);
  result.aloneDb = aloneDb(op, constants);
  reference.release(op, kept);
  quantized.run(op, constants);
  Value sums = op->getResult(0);
  result.accumulatedDb =
      differenceOf(reference.measured(sums), quantized.measured(sums)).db();
  attempt.result.layers.push_back(std::move(result));
}

void Trial::run() {
  size_t next = 0, total = study.layers.size();
  for (Operation &op : job.body().without_terminator()) {
    if (next < total && &op == study.layers[next].op) {
      job.report("Fitting layers", next, total);
      runLayer(next++);
    } else if (!isa<ConstantOp>(op)) {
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
  job.report("Fitting layers", total, total);
  judge(study, reference, quantized, attempt);
}

Walk Study::run(ArrayRef<Inputs> samples, const Attempt *attempt) const {
  llvm::SetVector<Value> kept =
      judgedValues(Tail(job.body()), profile.criteria);
  Walk walk(job, interpreter, samples,
            attempt ? attempt->formats : Walk::Formats());
  ArrayRef<Attempt::Constants> fitted;
  if (attempt)
    fitted = attempt->constants;
  for (Operation &op : job.body().without_terminator()) {
    if (!fitted.empty() && &op == fitted.front().op)
      walk.run(&op, fitted.consume_front().asFloats());
    else if (!isa<ConstantOp>(op))
      walk.run(&op);
    walk.release(&op, kept);
  }
  return walk;
}

Attempt Attempt::make(const Study &study, Plan plan) {
  Attempt attempt{std::move(plan)};
  for (auto [group, level] : llvm::zip(study.groups, attempt.plan.levels))
    for (Value value : group.values)
      attempt.formats[value] = group.levels[level].format;
  Trial(study, attempt).run();

  QuantizeResult &result = attempt.result;
  double passes = 0, macs = 0;
  for (const LayerResult &layer : result.layers) {
    passes += layer.passes * static_cast<double>(layer.macs);
    macs += static_cast<double>(layer.macs);
  }
  result.passesPerMac = macs > 0 ? passes / macs : 0;
  result.fittedSamples = study.job.fitted.size();
  result.measuredSamples = study.job.measured.size();
  return attempt;
}

void Attempt::apply(func::FuncOp model) const {
  DenseMap<const Tensor *, Value> made;
  for (const auto &[op, weights, scale, bias] : constants) {
    Value &value = made[weights.get()];
    if (!value)
      value = makeConstant(op, *weights);
    replaceConstant(weightsUse(op), value);
    replaceConstant(scaleUse(op), scale);
    replaceConstant(biasUse(op), bias);
  }
  // In the model's order, since blobs are named in the order they are made.
  Block &body = model.front();
  for (Value value : valuesIn(body)) {
    auto found = formats.find(value);
    if (found == formats.end())
      continue;
    if (isConstant(value))
      replaceConstant(*value.use_begin(),
                      convert(tensorOf(value), found->second));
    else
      value.setType(
          tensorType(model.getContext(), shapeOf(value), found->second));
  }
  model.setType(FunctionType::get(model.getContext(), body.getArgumentTypes(),
                                  model.getResultTypes()));
}
