// The quantizer's stages, top to bottom.
#include "Calibration.h"
#include "Equalize.h"
#include "Levels.h"
#include "Reorder.h"
#include "Request.h"
#include "Search.h"
#include "Sensitivity.h"
#include "Split.h"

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

/// Its interpreter is of no use once channels are equalised and reordered.
static llvm::Expected<Profile> profileModel(const Job &job) {
  Interpreter interpreter(job.model, job.target.reducer());
  Profile profile;
  if (llvm::Error error = measureRanges(job, interpreter, profile))
    return error;
  if (llvm::Error error = measureSensitivities(job, interpreter, profile))
    return error;
  return profile;
}

static FailureOr<Attempt> findFormats(Job &job) {
  splitLongSums(job);
  unshareOperands(job);
  if (llvm::Error error = divideSamples(job))
    return job.fail(std::move(error));

  llvm::Expected<Profile> profile = profileModel(job);
  if (!profile)
    return job.fail(profile.takeError());
  if (job.compensates()) {
    equalizeChannels(job, *profile);
    reorderChannels(job, *profile);
  }
  std::vector<Group> groups = formGroups(job, *profile);

  Interpreter interpreter(job.model, job.target.reducer());
  if (llvm::Error error = chooseLevels(job, interpreter, *profile, groups))
    return job.fail(std::move(error));
  llvm::Expected<std::vector<Inputs>> inputs =
      job.read(interpreter,
               llvm::to_vector(llvm::concat<size_t>(job.fitted, job.measured)));
  if (!inputs)
    return job.fail(inputs.takeError());
  std::vector<Layer> layers = surveyLayers(
      job, interpreter, ArrayRef(*inputs).take_front(job.planned().size()),
      *profile, groups);
  return search({job, interpreter, *profile, groups, layers, *inputs});
}

FailureOr<QuantizeResult> npu::quantize(ModuleOp module, const Samples &samples,
                                        const QuantizeOptions &options) {
  QuantizeResult result{{}, {}, /*db=*/INFINITY};
  auto run = [&](func::FuncOp model, const Target &target) {
    Job job{model, target, samples, options};
    if (llvm::Error error = checkRequest(job))
      return job.fail(std::move(error));
    if (!needsQuantizing(module))
      return success();
    FailureOr<Attempt> attempt = findFormats(job);
    if (failed(attempt))
      return failure();
    attempt->apply(model);
    result = std::move(attempt->result);
    if (options.timingOnly)
      module->setAttr(timingOnlyAttrName, UnitAttr::get(module.getContext()));
    return checkOverflow(module);
  };
  if (failed(withModel(module, run)))
    return failure();
  return result;
}
