// Finds activations, and measures what tables of them would cost.
#include "AssignFormats/Activations.h"

#include "AssignFormats/KnownRange.h"
#include "AssignFormats/Segments.h"
#include "npu/Machine/Cost.h"
#include "npu/Support/Arithmetic.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;
using enum VectorOp;

/// An operator on floats whose constants are each one number, and that neither
/// broadcasts nor makes steps.
static bool isScalarFunction(Operation *any) {
  auto op = dyn_cast_if_present<ElementwiseOp>(any);
  if (!op || llvm::is_contained({Floor, Ceil, Round}, op.getKind()) ||
      llvm::all_of(op.getInputs(), isConstant))
    return false;
  return llvm::all_of(op.getInputs(), [&](Value input) {
    return isConstant(input) ? llvm::all_equal(tensorOf(input).words)
                             : shapeOf(input) == shapeOf(op);
  });
}

/// Takes in operators, latest first, while nothing else reads them, and goes
/// back to the last time that they read just one tensor.
static Activation growBackFrom(Operation *last,
                               function_ref<bool(Operation *)> mayJoin) {
  // No activation has more, and a long chain would take quadratic time.
  constexpr size_t mostOps = 32;
  Activation grown, whole;
  SmallVector<Value> read;
  for (Operation *op = last; grown.ops.size() < mostOps;) {
    grown.ops.insert(grown.ops.begin(), op);
    for (Value operand : op->getOperands())
      if (!isConstant(operand) && !llvm::is_contained(read, operand))
        read.push_back(operand);
    if (read.size() == 1 && holdsFloats(read[0]))
      whole = {read[0], grown.ops};
    auto *latest = llvm::max_element(read, [](Value a, Value b) {
      return b.getDefiningOp() &&
             (!a.getDefiningOp() ||
              a.getDefiningOp()->isBeforeInBlock(b.getDefiningOp()));
    });
    op = latest->getDefiningOp();
    if (!isScalarFunction(op) || !mayJoin(op) ||
        !llvm::all_of(op->getUsers(), [&](Operation *user) {
          return llvm::is_contained(grown.ops, user);
        }))
      break;
    read.erase(latest);
  }
  return whole;
}

/// The tensors whose last bit could decide a step before the next product, and
/// those whose tiny values a logarithm magnifies. So are those that
/// reach an output, which may be a state: a table's error has one sign for long
/// stretches, and a gate's would add up over thousands of steps.
static DenseSet<Value> findDelicate(Block &body) {
  DenseSet<Value> delicate(llvm::from_range,
                           body.getTerminator()->getOperands());
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    auto elementwise = dyn_cast<ElementwiseOp>(op);
    VectorOp kind = elementwise ? elementwise.getKind() : Copy;
    if (isa<ProductOpInterface>(op))
      continue;
    // A product's result is inexact anyway, and rounding has no special values.
    Operation *source =
        op.getNumOperands() > 0 ? op.getOperand(0).getDefiningOp() : nullptr;
    bool roundsProduct =
        kind == Round && isa_and_present<ElementwiseOp>(source) &&
        source->getOperand(0).getDefiningOp<ProductOpInterface>();
    if (!roundsProduct &&
        (delicate.contains(op.getResult(0)) || !holdsFloats(op.getResult(0)) ||
         llvm::is_contained({Floor, Ceil, Round, Log}, kind)))
      delicate.insert_range(op.getOperands());
  }
  return delicate;
}

std::vector<Activation>
quantizer::findActivations(const QuantizeContext &context,
                           const Profile &profile) {
  DenseSet<Value> feeding = feedingProducts(context.body()),
                  delicate = findDelicate(context.body());
  llvm::SetVector<Value> judged =
      judgedValues(Postprocessing(context.body()), profile.criteria);
  DenseSet<Operation *> taken;
  auto mayJoin = [&](Operation *op) {
    return !judged.contains(op->getResult(0));
  };
  std::vector<Activation> activations;
  for (Operation &op : llvm::reverse(context.body().without_terminator())) {
    Value result = op.getResult(0);
    if (taken.contains(&op) || !feeding.contains(result) ||
        delicate.contains(result) || !holdsFloats(result) ||
        !isScalarFunction(&op))
      continue;
    if (Activation found = growBackFrom(&op, mayJoin); found.input) {
      taken.insert_range(found.ops);
      activations.push_back(std::move(found));
    }
  }
  return activations;
}

static std::vector<float> evaluateAt(const Activation &activation,
                                     ArrayRef<float> points) {
  Shape shape = {std::ssize(points)};
  llvm::SmallDenseMap<Value, Tensor, 16> tensors;
  tensors[activation.input] = Tensor::fromFloats(shape, points);
  for (Operation *op : activation.ops) {
    SmallVector<Tensor, 3> operands;
    for (Value operand : op->getOperands())
      operands.push_back(
          isConstant(operand)
              ? Tensor{{1}, formatOf(operand), {tensorOf(operand).words[0]}}
              : tensors.at(operand));
    auto each = cast<ElementwiseOp>(op);
    tensors[each] = Tensor::elementwise(each.getKind(), pointersTo(operands),
                                        shape, formatOf(each), each.getClamp());
  }
  return tensors.at(activation.result()).toFloats();
}

/// A table takes no time after a product or another elementwise operator, but
/// must be loaded.
static double cyclesSavedBy(const Activation &activation,
                            const Target &target) {
  int64_t operations = activation.input.getDefiningOp<ProductOpInterface>() ||
                               activation.input.getDefiningOp<ElementwiseOp>()
                           ? 0
                           : -1;
  for (Operation *op : activation.ops)
    operations += lapsOf(cast<ElementwiseOp>(op).getKind());
  return static_cast<double>(
      operations * ceilDiv(sizeOf(activation.input), target.vectorLanes) -
      ceilDiv(sizeof(PiecewiseLinear), target.dramBytesPerCycle));
}

static double noiseOf(const Tabulated &table, const Tensor &input,
                      const Tensor &result, ArrayRef<double> sensitivity) {
  std::vector<float> values = input.toFloats();
  table.function.apply(values);
  double noise = 0;
  for (auto [n, have, want] : llvm::enumerate(values, result.toFloats()))
    if (have != want && !(std::isnan(have) && std::isnan(want)))
      noise += sensitivity[n % sensitivity.size()] *
               std::pow(double{have} - want, 2);
  return noise * static_cast<double>(sensitivity.size()) /
         static_cast<double>(values.size());
}

std::vector<TableOption> quantizer::listTables(const QuantizeContext &context,
                                               const Interpreter &interpreter,
                                               ArrayRef<Inputs> inputs,
                                               const Profile &profile) {
  std::vector<TableOption> options;
  // Whoever names wide neurons or a rounding wants no further approximation.
  if (!context.allowsEightBits() || context.options.rounding)
    return options;
  DenseMap<Value, size_t> byResult;
  DenseSet<Value> tableInputs;
  for (const Activation &activation : findActivations(context, profile)) {
    double saved = cyclesSavedBy(activation, context.target);
    bool isOneQuickStep =
        activation.ops.size() == 1 &&
        lapsOf(cast<ElementwiseOp>(activation.ops[0]).getKind()) == 1;
    if (saved <= 0 || isOneQuickStep ||
        profile.tensors.at(activation.input).isWhole)
      continue;
    bool isSummed =
        llvm::any_of(activation.result().getUsers(), llvm::IsaPred<ReduceOp>);
    if (std::optional<PiecewiseLinear> function =
            fitSegments(std::bind_front(evaluateAt, activation),
                        knownRange(context, activation.input), isSummed)) {
      byResult[activation.result()] = options.size();
      tableInputs.insert(activation.input);
      options.push_back({{activation, *function}, 0, saved});
    }
  }

  // A table's error hardly differs from sample to sample.
  constexpr size_t enoughSamples = 4;
  inputs = inputs.take_front(options.empty() ? 0 : enoughSamples);
  for (const Inputs &sample : inputs) {
    DenseMap<Value, Tensor> kept;
    interpreter.run(sample, [&](Value value, const Tensor &tensor) {
      if (tableInputs.contains(value))
        kept[value] = tensor;
      if (auto found = byResult.find(value); found != byResult.end()) {
        TableOption &option = options[found->second];
        option.noise +=
            noiseOf(option.table, kept.at(option.table.activation.input),
                    tensor, profile.tensors.at(value).sensitivity) /
            static_cast<double>(inputs.size());
      }
    });
  }
  llvm::erase_if(options, [](const TableOption &option) {
    return !std::isfinite(option.noise);
  });
  return options;
}
