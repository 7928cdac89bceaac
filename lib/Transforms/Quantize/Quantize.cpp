// The quantizer's stages, top to bottom.
#include "Equalize.h"
#include "Overflow.h"
#include "Reorder.h"
#include "Search.h"
#include "Tables.h"

#include "npu/Support/Error.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

bool npu::needsQuantizing(ModuleOp module) {
  return module
      .walk([](ProductOpInterface op) {
        return holdsFloats(op.getWeights()) ? WalkResult::interrupt()
                                            : WalkResult::advance();
      })
      .wasInterrupted();
}

static llvm::Error checkLayer(const Job &job, ProductOpInterface op) {
  StringRef name = layerName(op);
  if (!isConstant(op.getScale()) || !isConstant(op.getBias()))
    return makeError("layer '{0}' has a scale or a bias that is not constant",
                     name);
  if (hasFilters(op) &&
      !TensorProfile::of(tensorOf(op.getWeights()).toFloats(), 1).isFinite)
    return makeError("layer '{0}' has weights that are infinite or NaN, which "
                     "no format of the matrix unit holds",
                     name);
  auto [input, weights] = job.requirementsOf(op);
  if (!input.isPower() && !weights.isPower())
    return makeError("layer '{0}' would multiply fixed point by fixed point, "
                     "which the machine cannot (N6); name a power format for "
                     "its weights or its activations",
                     name);
  for (const Requirement &operand : {input, weights})
    if (operand.isPower())
      if (llvm::Error error =
              firstTable(job.options.table, operand.name).takeError())
        return makeError("--table: {0}", toString(std::move(error)));
  return llvm::Error::success();
}

static llvm::Error checkRequest(const Job &job) {
  std::vector<ProductOpInterface> products = job.products();
  for (const LayerChoice &choice : job.options.layers) {
    auto distance = [&](ProductOpInterface op) {
      return layerName(op).edit_distance(choice.layer);
    };
    auto nearest = std::ranges::min_element(products, {}, distance);
    if (nearest == products.end())
      return makeError("--layer: the model has no layer to quantize");
    if (distance(*nearest) != 0)
      return makeError("--layer: no convolution or matrix product is called "
                       "'{0}'; the nearest is '{1}'",
                       choice.layer, layerName(*nearest));
  }
  for (ProductOpInterface op : products)
    if (llvm::Error error = checkLayer(job, op))
      return error;
  return llvm::Error::success();
}

/// Constants that are converted as whole tensors take their product's format.
static void unshareOperands(const Job &job) {
  for (ProductOpInterface op : job.products())
    for (OpOperand &use : tensorOperands(op))
      if (isConstant(use.get()) && !use.get().hasOneUse())
        use.set(OpBuilder(op).clone(*use.get().getDefiningOp())->getResult(0));
}

static FailureOr<Attempt> findFormats(Job &job) {
  auto fail = [&](llvm::Error error) {
    return emitError(job.model->getParentOp()->getLoc(),
                     toString(std::move(error)));
  };
  splitLongSums(job);
  unshareOperands(job);
  job.divideSamples();

  llvm::Expected<Profile> profile = profileModel(job);
  if (!profile)
    return fail(profile.takeError());
  if (job.compensates()) {
    equalizeChannels(job, *profile);
    reorderChannels(job, *profile);
  }
  std::vector<Group> groups = formGroups(job, *profile);

  Interpreter interpreter(job.model, job.target.reducer());
  if (llvm::Error error = chooseLevels(job, interpreter, *profile, groups))
    return fail(std::move(error));
  llvm::Expected<std::vector<Inputs>> inputs =
      job.read(interpreter,
               llvm::to_vector(llvm::concat<size_t>(job.fitted, job.measured)));
  if (!inputs)
    return fail(inputs.takeError());
  std::vector<Layer> layers = surveyLayers(
      job, interpreter, ArrayRef(*inputs).take_front(job.planned().size()),
      *profile, groups);
  return search({job, interpreter, *profile, groups, layers, *inputs});
}

FailureOr<QuantizeResult> npu::quantize(ModuleOp module, const Samples &samples,
                                        const QuantizeOptions &options) {
  FailureOr<func::FuncOp> model = getModel(module);
  if (failed(model))
    return failure();
  FailureOr<Target> target = getTarget(module);
  if (failed(target))
    return failure();
  Job job{*model, *target, samples, options};
  if (llvm::Error error = checkRequest(job))
    return emitError(module.getLoc(), toString(std::move(error)));
  if (!needsQuantizing(module))
    return QuantizeResult{{}, {}, INFINITY};

  FailureOr<Attempt> attempt = findFormats(job);
  if (failed(attempt))
    return failure();
  attempt->apply(*model);
  if (options.timingOnly)
    module->setAttr(timingOnlyAttrName, UnitAttr::get(module.getContext()));
  if (failed(checkOverflow(module)))
    return failure();
  return std::move(attempt->result);
}
