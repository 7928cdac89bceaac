// Walks the float and the quantized model side by side, fitting each layer.
#include "Attempt.h"

#include "Fit.h"
#include "Tail.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
/// Sums of squares for one sample, on average.
struct Difference {
  double signal = 0, noise = 0;
  double agreement = 1;
};

class Trial {
public:
  Trial(const Study &study, Attempt &attempt)
      : study(study), job(study.job), attempt(attempt), tail(job.body()),
        reference(job, study.interpreter, study.inputs),
        quantized(job, study.interpreter, study.inputs, attempt.formats) {}

  void run();

private:
  std::vector<const Tensor *> measured(Walk &walk, Value value) const {
    return ArrayRef(walk.of(value)).drop_front(job.fitted.size()).vec();
  }
  Attempt::Constants fit(size_t index);
  double aloneDb(ProductOpInterface op, ArrayRef<Tensor> constants);
  void runLayer(size_t index);
  std::vector<Tensor> withErrors(Value value, size_t shift);
  DenseMap<Value, double> transplantedNoise();
  void judgeOutputs();

  const Study &study;
  const Job &job;
  Attempt &attempt;
  Tail tail;
  Walk reference, quantized;
  /// The last rounding of each constant that several products share.
  DenseMap<Value, std::shared_ptr<const Tensor>> shared;
};
} // namespace

static double decibels(double signal, double noise) {
  return noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
}

/// Infinities and NaNs must be the same ones in the same places.
static Difference compare(ArrayRef<const Tensor *> wanted,
                          ArrayRef<const Tensor *> got) {
  Difference sum;
  double equal = 0, elements = 0;
  for (auto [first, second] : llvm::zip_equal(wanted, got))
    for (auto [want, have] : llvm::zip(first->toFloats(), second->toFloats())) {
      bool same = want == have || (std::isnan(want) && std::isnan(have));
      double error = same ? 0 : double{want} - have;
      sum.noise += std::isnan(error) ? INFINITY : error * error;
      sum.signal += std::isfinite(want) ? double{want} * want : 0;
      equal += same ? 1 : 0;
      ++elements;
    }
  auto samples = static_cast<double>(wanted.size());
  return {sum.signal / samples, sum.noise / samples, equal / elements};
}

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
  std::vector<const Tensor *> wanted = measured(reference, op->getResult(0));
  wanted.resize(
      std::min(wanted.size(), 1 + enoughElements / wanted[0]->words.size()));
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
    return measured(reference, value);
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
  Difference difference = compare(
      wanted,
      llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(results)));
  return decibels(difference.signal, difference.noise);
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
    // Float sums are quicker than exact ones, and differ far below the noise.
    constants = {convert(*own.weights, Format::float32()), own.scale, own.bias};
  }
  result.passes *= result.activations.passes();
  reference.run(op);
  result.aloneDb = aloneDb(op, constants);
  reference.release(op, tail.inputs);
  quantized.run(op, constants);
  Difference difference = compare(measured(reference, op->getResult(0)),
                                  measured(quantized, op->getResult(0)));
  result.accumulatedDb = decibels(difference.signal, difference.noise);
  attempt.result.layers.push_back(std::move(result));
}

/// The float model's tensor in each sample, plus the error of a held-out one.
std::vector<Tensor> Trial::withErrors(Value value, size_t shift) {
  std::vector<const Tensor *> wanted = measured(reference, value);
  std::vector<const Tensor *> got = measured(quantized, value);
  std::vector<Tensor> tensors;
  for (const Tensor *own : reference.of(value)) {
    size_t donor = (tensors.size() + shift) % wanted.size();
    std::vector<float> values = own->toFloats();
    for (auto [element, want, have] :
         llvm::zip(values, wanted[donor]->toFloats(), got[donor]->toFloats()))
      element += std::isfinite(have - want) ? have - want : 0;
    tensors.push_back(
        holdsFloats(value) ? Tensor::fromFloats(own->shape, values) : *own);
  }
  return tensors;
}

/// The noise of each output of the tail, were the held-out samples' errors to
/// meet it in every sample: those few may all be ones whose errors it hides.
DenseMap<Value, double> Trial::transplantedNoise() {
  constexpr size_t enoughElements = 1 << 20, mostRounds = 16;
  DenseMap<Value, double> noise;
  if (tail.ops.empty() || !job.compensates())
    return noise;
  size_t elements = 1;
  for (Value value : tail.inputs)
    elements += sizeOf(value) * study.inputs.size();
  size_t rounds = std::min(
      {1 + enoughElements / elements, mostRounds, job.measured.size()});
  Walk walk(job, study.interpreter, study.inputs);
  for (size_t round = 0; round < rounds; ++round) {
    for (Value value : tail.inputs)
      walk.set(value, withErrors(value, round));
    for (Operation *op : tail.ops) {
      walk.run(op);
      walk.release(op);
      Value result = op->getResult(0);
      if (llvm::any_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
        noise[result] += compare(reference.of(result), walk.of(result)).noise /
                         static_cast<double>(rounds);
    }
  }
  return noise;
}

void Trial::judgeOutputs() {
  DenseMap<Value, double> transplanted = transplantedNoise();
  Goal goal(job.options);
  attempt.result.db = INFINITY;
  for (auto [value, port, profile] :
       llvm::zip(job.body().getTerminator()->getOperands(),
                 getOutputPorts(job.model), study.profile.outputs)) {
    Difference difference =
        compare(measured(reference, value), measured(quantized, value));
    double noise = difference.noise;
    // An error that makes sense only in its own sample may give a NaN in
    // another.
    if (double other = transplanted.lookup(value); std::isfinite(other))
      noise = std::max(noise, other);
    OutputResult output{port.name, decibels(profile.signal, noise), {}, {}};
    if (profile.variation)
      output.gainDb = decibels(*profile.variation, noise);
    double miss = noise == 0 ? 0 : noise / goal.allowedNoise(profile);
    if (profile.isDiscrete) {
      output.agreement = difference.agreement;
      miss = (1 - difference.agreement) / (1 - goal.agreement());
    }
    attempt.misses.push_back(miss);
    attempt.result.db = std::min(attempt.result.db, output.db);
    attempt.result.outputs.push_back(std::move(output));
  }
}

void Trial::run() {
  size_t next = 0, total = study.layers.size();
  for (Operation &op : job.body().without_terminator()) {
    if (next < total && &op == study.layers[next].op) {
      job.report("Fitting layers", next, total);
      runLayer(next++);
    } else if (!isa<ConstantOp>(op)) {
      reference.run(&op);
      reference.release(&op, tail.inputs);
      quantized.run(&op);
    }
    quantized.release(&op, tail.inputs);
  }
  job.report("Fitting layers", total, total);
  judgeOutputs();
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
    replaceConstant(op->getOpOperand(1), value);
    replaceConstant(op->getOpOperand(2), scale);
    replaceConstant(op->getOpOperand(3), bias);
  }
  // In the model's order, since blobs are named in the order they are made.
  Block &body = model.front();
  SmallVector<Value> values(body.getArguments());
  for (Operation &op : body.without_terminator())
    values.push_back(op.getResult(0));
  for (Value value : values) {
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
