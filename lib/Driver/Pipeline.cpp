// The pipeline, from top to bottom, at the end of this file.
#include "npu/Driver/Pipeline.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Import/Tosa.h"
#include "npu/Support/Error.h"
#include "npu/Transforms/Dump.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace npu {

/// Timing does not depend on the data, so few samples do.
constexpr size_t randomSamples = 2;

llvm::Expected<Target> TargetChoice::applyTo(Target target) const {
  if (!name.empty())
    if (llvm::Error error = Target::load(name).moveInto(target))
      return error;
  if (devices) {
    target.devices = *devices;
    target.topology = Topology::Full;
    target.links.clear();
    target.dram = target.control = Sharing::Own;
    if (llvm::Error error = target.verify())
      return within("--devices", std::move(error));
  }
  std::string yaml;
  for (StringRef setting : keys) {
    auto [key, value] = setting.split('=');
    if (value.empty())
      return makeError("--set: expected KEY=VALUE, not '{0}'", setting);
    yaml += (key + ": " + value + "\n").str();
  }
  return target.with(yaml, "--set");
}

llvm::Error PipelineOptions::openCalibration(StringRef name,
                                             const ImageOptions &images) {
  quantize.timingOnly = name == "random";
  if (quantize.timingOnly)
    calibration = randomDataset(randomSamples);
  else if (!name.empty())
    return openDataset(name, images).moveInto(calibration);
  return llvm::Error::success();
}

/// For a fault in another file than the model, which the message names.
static LogicalResult report(ModuleOp module, llvm::Error error) {
  return emitError(UnknownLoc::get(module.getContext()),
                   toString(std::move(error)));
}

Stage stageOf(ModuleOp module) {
  auto isQuantized = [](Type type) {
    return llvm::isa<FixedType, PowerType>(getElementTypeOrSelf(type));
  };
  Stage stage = isPlanned(module) ? Stage::Quantized : Stage::Float;
  module.walk([&](Operation *op) {
    if (isa_and_present<Isa::IsaDialect>(op->getDialect()))
      stage = Stage::Isa;
    else if (llvm::any_of(op->getOperandTypes(), isQuantized))
      stage = std::max(stage, Stage::Quantized);
  });
  return stage;
}

static bool asksToQuantize(const PipelineOptions &options) {
  const QuantizeOptions &asked = options.quantize;
  return options.calibration || asked.formats.weights ||
         asked.formats.activations || asked.formats.terms ||
         !asked.layers.empty() || asked.rounding || asked.minDb ||
         asked.maxPasses;
}

static LogicalResult chooseTarget(ModuleOp module, const TargetChoice &choice) {
  FailureOr<Target> recorded = getTarget(module);
  if (failed(recorded))
    return failure();
  llvm::Expected<Target> target = choice.applyTo(*recorded);
  if (!target)
    return report(module, target.takeError());
  setTarget(module, *target);
  return success();
}

static LogicalResult calibrateAndQuantize(ModuleOp module,
                                          const PipelineOptions &options,
                                          PipelineResult &result) {
  if (!options.calibration)
    return module.emitError("quantizing needs samples of the model's inputs; "
                            "give --calib DATA, or --calib random to study "
                            "timing alone");
  FailureOr<func::FuncOp> model = getModel(module);
  if (failed(model))
    return failure();
  auto samples = Samples::bind(*options.calibration, getInputPorts(*model));
  if (!samples)
    return report(module, samples.takeError());
  if (!options.quantize.timingOnly)
    if (llvm::Error error = samples->checkForCalibration())
      return report(module, std::move(error));
  FailureOr<QuantizeResult> accuracy =
      quantize(module, *samples, options.quantize);
  if (failed(accuracy))
    return failure();
  if (!options.quantize.timingOnly)
    result.accuracy = std::move(*accuracy);
  return success();
}

FailureOr<PipelineResult> runPipeline(ModuleOp module,
                                      const PipelineOptions &options,
                                      PassRunner runPasses) {
  auto run = [&](auto addPasses) {
    OpPassManager passes(ModuleOp::getOperationName());
    addPasses(passes);
    return runPasses(passes);
  };
  Stage first = stageOf(module);
  if (first > options.last)
    return module.emitError() << "cannot go back from " << nameOf(first)
                              << " to " << nameOf(options.last);
  if (!options.dumpedLayers.empty() &&
      (first == Stage::Isa || options.last == Stage::Float))
    return module.emitError("--dump-layer acts on the quantized model, which "
                            "this compilation does not pass through");
  if (first > Stage::Float && asksToQuantize(options))
    module.emitWarning("the model is quantized already, so --calib and the "
                       "choice of formats have no effect");
  if (failed(chooseTarget(module, options.target)))
    return failure();

  PipelineResult result;
  if (first == Stage::Float) {
    if (failed(run([](OpPassManager &passes) {
          passes.addPass(createConvertTosaToNpu());
          addSimplifyPasses(passes);
        })))
      return failure();
    if (options.last == Stage::Float)
      return result;
    if (failed(run([](OpPassManager &passes) {
          passes.addPass(createCheckProgramSize());
        })))
      return failure();
    if ((options.calibration || needsQuantizing(module)) &&
        failed(calibrateAndQuantize(module, options, result)))
      return failure();
    if (!options.calibration &&
        failed(withModel(module, [](func::FuncOp model, const Target &) {
          return checkUnmeasuredNarrowing(model);
        })))
      return failure();
  }
  if (first <= Stage::Quantized) {
    if (failed(checkOverflow(module)) || failed(run([&](OpPassManager &passes) {
          passes.addPass(createDumpLayers(
              {llvm::to_vector_of<std::string>(options.dumpedLayers)}));
        })))
      return failure();
    if (options.last == Stage::Quantized)
      return result;
    if (failed(run([&](OpPassManager &passes) {
          addPartitionPasses(passes, options.split);
          addBackendPasses(passes);
        })))
      return failure();
  }
  if (first == Stage::Isa && failed(run([](OpPassManager &passes) {
        passes.addPass(createAllocate());
        passes.addPass(createSchedule());
      })))
    return failure();
  return result;
}

} // namespace npu
