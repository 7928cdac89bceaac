#include "Trial.h"

#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Timeline.h"
#include "npu/Transforms/Backend.h"
#include "npu/Transforms/Partition.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

static llvm::Expected<TrialResult> timeProgram(const Isa::Listing &listing,
                                               ArrayAttr layers,
                                               const Target &target) {
  llvm::Expected<Timeline> timeline = simulate(listing.instructions, target);
  if (!timeline)
    return timeline.takeError();
  TrialResult outcome;
  outcome.cycles = timeline->cycles;
  for (auto [instruction, timing] :
       llvm::zip(listing.instructions, timeline->timings)) {
    int64_t bus = timing.cost.dramBytes > 0 ? timing.cost.cycles : 0;
    StringRef name = cast<Isa::LayerAttr>(layers[instruction.layer]).getLabel();
    LayerTiming &layer = outcome.layers[name];
    layer.finish = std::max(layer.finish, timing.finish());
    layer.busCycles += bus;
    outcome.busCycles += bus;
  }
  if (llvm::Error error = findInterval(listing.instructions, target, *timeline)
                              .moveInto(outcome.interval))
    return error;
  return outcome;
}

FailureOr<TrialResult>
partition::compileTrial(ModuleOp module, const Target &target, Change change) {
  OwningOpRef<ModuleOp> trial = module.clone();
  PassManager passes(module->getName());
  passes.enableVerifier(false);
  addBackendPasses(passes);
  if (failed(change(*trial->getOps<func::FuncOp>().begin())) ||
      failed(passes.run(*trial)))
    return failure();
  Isa::ProgramOp program = *trial->getOps<Isa::ProgramOp>().begin();
  FailureOr<Isa::Listing> listing = Isa::getListing(program, target);
  if (failed(listing))
    return failure();
  llvm::Expected<TrialResult> outcome =
      timeProgram(*listing, program.getLayersAttr(), target);
  if (!outcome)
    return emitError(module.getLoc(), toString(outcome.takeError()));
  return std::move(*outcome);
}

FailureOr<int64_t> npu::countCycles(ModuleOp module, Split split) {
  PassManager passes(module->getName());
  passes.enableVerifier(false);
  addPartitionPasses(passes, split);
  FailureOr<Target> target = getTarget(module);
  if (failed(target) || failed(passes.run(module)))
    return failure();
  FailureOr<TrialResult> outcome =
      compileTrial(module, *target, [](func::FuncOp) { return success(); });
  return failed(outcome) ? FailureOr<int64_t>() : outcome->cycles;
}
