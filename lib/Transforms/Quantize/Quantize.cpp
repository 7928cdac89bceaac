// The quantizer's stages, top to bottom.
#include "Calibration.h"
#include "Equalize.h"
#include "Levels.h"
#include "Narrowing.h"
#include "Reorder.h"
#include "Request.h"
#include "Search.h"
#include "Sensitivity.h"
#include "Split.h"
#include "Tolerances.h"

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

/// Constants that are converted as whole tensors take their product's format.
static void unshareOperands(const Job &job) {
  for (ProductOpInterface op : job.products())
    llvm::for_each(tensorOperands(op), unshareConstant);
}

/// Uses an interpreter of its own, because equalising and reordering rewrite
/// the constants. Reads the samples that are held into `inputs`.
static llvm::Expected<Profile> profileModel(const Job &job,
                                            std::vector<Inputs> &inputs) {
  Interpreter interpreter(job.model, job.target.reducer());
  if (llvm::Error error = job.read(interpreter, job.held()).moveInto(inputs))
    return error;
  llvm::Expected<Profile> profile = measureProfile(job, interpreter, inputs);
  if (!profile)
    return profile;
  if (llvm::Error error = measureSensitivities(job, interpreter, *profile))
    return error;
  if (llvm::Error error = checkNarrowing(job, *profile))
    return error;
  return profile;
}

static FailureOr<QuantizeResult> quantizeModel(Job &job) {
  splitLongSums(job);
  unshareOperands(job);
  if (llvm::Error error = divideSamples(job))
    return job.fail(std::move(error));

  std::vector<Inputs> inputs;
  llvm::Expected<Profile> profile = profileModel(job, inputs);
  if (!profile)
    return job.fail(profile.takeError());
  if (job.products().empty())
    return QuantizeResult();
  if (job.compensates()) {
    equalizeChannels(job, *profile);
    reorderChannels(job, *profile);
  }
  std::vector<Group> groups = formGroups(job, *profile);

  Interpreter interpreter(job.model, job.target.reducer());
  if (llvm::Error error = chooseLevels(job, interpreter, *profile, groups))
    return job.fail(std::move(error));
  std::vector<Layer> layers = surveyLayers(
      job, interpreter, ArrayRef(inputs).take_front(job.planned().size()),
      *profile, groups);
  Study study{job, interpreter, *profile, groups, layers, inputs};
  study.stream = Stream::record(study);
  FailureOr<Attempt> attempt = search(study);
  if (failed(attempt))
    return failure();
  setTolerances(job.model->getParentOfType<ModuleOp>(),
                findTolerances(study, *attempt));
  attempt->apply(job.model);
  return std::move(attempt->result);
}

FailureOr<QuantizeResult> npu::quantize(ModuleOp module, const Samples &samples,
                                        const QuantizeOptions &options) {
  QuantizeResult result;
  auto run = [&](func::FuncOp model, const Target &target) {
    Job job{model, target, samples, options};
    if (llvm::Error error = checkRequest(job))
      return job.fail(std::move(error));
    if (!needsQuantizing(module) && !job.narrowsFloat64())
      return success();
    FailureOr<QuantizeResult> reached = quantizeModel(job);
    if (failed(reached))
      return failure();
    result = std::move(*reached);
    if (options.timingOnly)
      module->setAttr(timingOnlyAttrName, UnitAttr::get(module.getContext()));
    return checkOverflow(module);
  };
  if (failed(withModel(module, run)))
    return failure();
  return result;
}
