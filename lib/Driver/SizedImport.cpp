// All sizes must be one graph, so that one quantization serves them. One graph
// is the pattern. A size whose own graph is not like it, as a size of 1 seldom
// is, gets one by extrapolation, which is then checked against its own.
#include "SizedImport.h"

#include "npu/Accuracy/Difference.h"
#include "npu/Data/Samples.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Transforms/Entries.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

#include <set>

using namespace mlir;
using namespace npu;

static func::FuncOp functionOf(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

/// Runs something whose failure is no news to the user.
static auto quietly(MLIRContext *context, auto action) {
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  return action();
}

namespace {
class SizedImporter {
public:
  SizedImporter(MLIRContext *context, const SizePlan &plan,
                ImportAtSizes importAt)
      : context(context), plan(plan), importAt(importAt) {}

  OwningOpRef<ModuleOp> run();

private:
  using Modules = std::map<Shape, OwningOpRef<ModuleOp>>;

  Shape otherSizes(size_t dim) const;
  ModuleOp rawAt(const Shape &sizes);
  void findVaryingFactors();
  ModuleOp simplifiedAt(const Shape &sizes);
  ModuleOp likePatternAt(const Shape &sizes, size_t firstDim = 0);
  ModuleOp extrapolateTo(const Shape &sizes, size_t dim);
  bool computesRightly(const Shape &sizes, ModuleOp guess);
  std::optional<Shape> describeAll(std::vector<ModuleOp> &graphs);

  MLIRContext *context;
  const SizePlan &plan;
  ImportAtSizes importAt;
  Shape pattern;
  Modules raw, simplified, extrapolated;
  /// Factors such as a mean's, by their step and their place among its
  /// operands.
  std::set<std::pair<size_t, unsigned>> factors;
};
} // namespace

/// Sizes above 1 to try along a dimension, those that are needed anyway first.
Shape SizedImporter::otherSizes(size_t dim) const {
  llvm::SetVector<int64_t> sizes;
  for (const Shape &own : plan.sizes)
    sizes.insert(own[dim]);
  int64_t size = pattern[dim];
  sizes.insert_range(std::array{size, size + 1, 2 * size, size - 1});
  sizes.remove_if([](int64_t own) { return own < 2; });
  return {sizes.begin(), sizes.end()};
}

ModuleOp SizedImporter::rawAt(const Shape &sizes) {
  auto [found, isNew] = raw.try_emplace(sizes);
  if (isNew)
    found->second = quietly(context, [&] { return importAt(sizes); });
  return *found->second;
}

void SizedImporter::findVaryingFactors() {
  factors.clear();
  ModuleOp own = rawAt(pattern);
  for (size_t dim = 0; own && dim < pattern.size(); ++dim)
    for (int64_t size : otherSizes(dim)) {
      Shape sizes = pattern;
      if (pattern[dim] == 1 || std::exchange(sizes[dim], size) == size)
        continue;
      ModuleOp other = rawAt(sizes);
      if (!other || findUnlike(own, other))
        continue;
      for (auto [step, op, twin] :
           llvm::enumerate(stepsOf(own), stepsOf(other)))
        for (auto [use, value] :
             llvm::zip(op->getOpOperands(), twin->getOperands()))
          if (auto constant = value.getDefiningOp<ConstantOp>();
              constant && isa<ElementwiseOp>(op) &&
              constant.getType().getNumElements() == 1 &&
              use.get().getDefiningOp<ConstantOp>().getValue() !=
                  constant.getValue())
            factors.insert({step, use.getOperandNumber()});
      break;
    }
}

/// Factors that vary are arguments meanwhile, so that no weights take them in.
ModuleOp SizedImporter::simplifiedAt(const Shape &sizes) {
  auto [found, isNew] = simplified.try_emplace(sizes);
  ModuleOp source = isNew ? rawAt(sizes) : nullptr;
  if (!source || (!factors.empty() && findUnlike(rawAt(pattern), source)))
    return *found->second;
  OwningOpRef<ModuleOp> module = source.clone();
  func::FuncOp model = functionOf(*module);
  unsigned inputs = model.getNumArguments();
  std::vector<Operation *> steps = stepsOf(*module);
  std::vector<std::pair<Origin, ElementsAttr>> hidden;
  for (auto [step, operand] : factors) {
    auto constant =
        steps[step]->getOperand(operand).getDefiningOp<ConstantOp>();
    hidden.emplace_back(constant, constant.getValue());
    std::ignore =
        model.insertArgument(model.getNumArguments(), constant.getType(),
                             nullptr, constant.getLoc());
    steps[step]->setOperand(operand, model.getArguments().back());
  }
  PassManager passes(context);
  addSimplifyPasses(passes);
  if (failed(passes.run(*module)))
    return nullptr;
  auto builder = OpBuilder::atBlockBegin(&model.front());
  for (const auto &[origin, value] : hidden) {
    Value argument = model.getArgument(inputs);
    argument.replaceAllUsesWith(
        origin.create<ConstantOp>(builder, argument.getType(),
                                  cast<DenseElementsAttr>(value).reshape(
                                      cast<ShapedType>(argument.getType()))));
    std::ignore = model.eraseArgument(inputs);
  }
  return *(found->second = std::move(module));
}

ModuleOp SizedImporter::extrapolateTo(const Shape &sizes, size_t dim) {
  SmallVector<SizedGraph, 2> known;
  for (int64_t size : otherSizes(dim)) {
    Shape other = sizes;
    if (known.size() < 2 && std::exchange(other[dim], size) != size)
      if (ModuleOp graph = likePatternAt(other, dim + 1))
        known.push_back({graph, size});
  }
  if (known.size() < 2)
    return nullptr;
  OwningOpRef<ModuleOp> guess = extrapolate(known[0], known[1], sizes[dim]);
  if (failed(quietly(context, [&] { return verify(*guess); })))
    return nullptr;
  return *(extrapolated[sizes] = std::move(guess));
}

/// It extrapolates along no dimension before `firstDim`, and so comes to an
/// end.
ModuleOp SizedImporter::likePatternAt(const Shape &sizes, size_t firstDim) {
  if (auto found = extrapolated.find(sizes); found != extrapolated.end())
    return *found->second;
  auto dims = llvm::seq(firstDim, sizes.size());
  auto isOne = [&](size_t dim) { return sizes[dim] == 1 && pattern[dim] > 1; };
  if (auto one = llvm::find_if(dims, isOne); one != dims.end())
    if (ModuleOp guess = extrapolateTo(sizes, *one))
      return guess;
  if (ModuleOp own = simplifiedAt(sizes);
      own && !findUnlike(simplifiedAt(pattern), own))
    return own;
  for (size_t dim : dims)
    if (sizes[dim] != pattern[dim] && !isOne(dim))
      if (ModuleOp guess = extrapolateTo(sizes, dim))
        return guess;
  return nullptr;
}

/// Compares an extrapolated graph with the model's own, on random inputs.
bool SizedImporter::computesRightly(const Shape &sizes, ModuleOp guess) {
  // Only the order of float sums may differ.
  constexpr double leastDb = 60;
  ModuleOp own = rawAt(sizes);
  auto shapesOf = [](ArrayRef<Port> ports) {
    return llvm::map_to_vector(ports, [](const Port &port) {
      return std::pair(port.name, port.shape);
    });
  };
  if (!own)
    return false;
  func::FuncOp first = functionOf(own), second = functionOf(guess);
  if (shapesOf(getInputPorts(first)) != shapesOf(getInputPorts(second)) ||
      shapesOf(getOutputPorts(first)) != shapesOf(getOutputPorts(second)))
    return false;
  std::vector<HostArray> inputs = cantFail(
      cantFail(Samples::bind(*randomDataset(1), getInputPorts(first))).read(0));
  // Random inputs need not meet the model's requirements, so none is checked.
  auto outputsOf = [&](func::FuncOp model) {
    Interpreter interpreter(model, Target().reducer());
    std::vector<std::vector<float>> all;
    for (auto [port, tensor] :
         llvm::zip(getOutputPorts(model),
                   interpreter.run(cantFail(interpreter.toArguments(inputs)))))
      all.push_back(
          fromDevice(port, Codec(tensor.format), tensor.words).values<float>());
    return all;
  };
  return llvm::equal(outputsOf(first), outputsOf(second),
                     [](ArrayRef<float> wanted, ArrayRef<float> got) {
                       Difference sum;
                       for (auto [want, have] : llvm::zip(wanted, got))
                         sum.add(want, have);
                       return sum.db() > leastDb;
                     });
}

/// Gives a graph for each entry point and then one for calibration; or else the
/// sizes at which there is none.
std::optional<Shape> SizedImporter::describeAll(std::vector<ModuleOp> &graphs) {
  simplified.clear();
  extrapolated.clear();
  graphs.clear();
  findVaryingFactors();
  if (!simplifiedAt(pattern))
    return pattern;
  std::vector<Shape> all = plan.sizes;
  all.push_back(plan.calibrated);
  for (const Shape &sizes : all) {
    ModuleOp graph = graphs.emplace_back(likePatternAt(sizes));
    // checkCache() runs each entry point of a cache anyway.
    if (!graph || (extrapolated.contains(sizes) && !plan.hasCache() &&
                   !computesRightly(sizes, graph)))
      return sizes;
  }
  return std::nullopt;
}

OwningOpRef<ModuleOp> SizedImporter::run() {
  Shape first = plan.calibrated;
  for (auto [size, largest] : llvm::zip(first, plan.sizes.back()))
    size = size == 1 ? largest : size;
  std::vector<ModuleOp> graphs;
  std::optional<Shape> unlike;
  // The first pattern may be special itself, as where two of its sizes are
  // equal.
  for (int64_t step : {0, 1}) {
    pattern = first;
    for (auto [dim, size] : llvm::enumerate(pattern))
      size += size > 1 ? step * static_cast<int64_t>(dim + 1) : 0;
    std::optional<Shape> sizes = describeAll(graphs);
    if (!sizes) {
      OwningOpRef<ModuleOp> module = graphs.back().clone();
      graphs.pop_back();
      return failed(recordVariants(*module, graphs, plan.entries))
                 ? nullptr
                 : std::move(module);
    }
    unlike = unlike ? unlike : sizes;
  }
  ScopedDiagnosticHandler naming(context, [&](Diagnostic &fault) {
    fault << " (at " << plan.describe(*unlike) << ")";
    return failure();
  });
  if (OwningOpRef<ModuleOp> own = importAt(*unlike))
    emitError(own->getLoc())
        << "its graph depends on its sizes, as where a loop is unrolled, so "
           "entry "
           "points cannot share one quantization; compile each size on its own";
  return nullptr;
}

OwningOpRef<ModuleOp> npu::importSized(MLIRContext *context,
                                       const SizePlan &plan,
                                       ImportAtSizes importAt) {
  return SizedImporter(context, plan, importAt).run();
}
