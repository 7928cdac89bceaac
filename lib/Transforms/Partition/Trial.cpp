#include "Trial.h"

#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Timeline.h"
#include "npu/Transforms/Backend.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

static llvm::Expected<Outcome> outcomeOf(const Isa::Listing &listing,
                                         const Target &target) {
  llvm::Expected<Timeline> timeline = simulate(listing.instructions, target);
  if (!timeline)
    return timeline.takeError();
  Outcome outcome;
  outcome.cycles = timeline->cycles;
  for (auto [op, timing] : llvm::zip(listing.ops, timeline->timings)) {
    int64_t bus = timing.cost.dramBytes > 0 ? timing.cost.cycles : 0;
    LayerOutcome &layer = outcome.layers[layerName(op)];
    layer.finish = std::max(layer.finish, timing.finish());
    layer.busCycles += bus;
    outcome.busCycles += bus;
  }
  if (llvm::Error error = findInterval(listing.instructions, target, *timeline)
                              .moveInto(outcome.interval))
    return error;
  return outcome;
}

FailureOr<Outcome> partition::tryOut(ModuleOp module, const Target &target,
                                     Change change) {
  IRMapping copies;
  OwningOpRef<ModuleOp> trial = cast<ModuleOp>(module->clone(copies));
  PassManager passes(module->getName());
  passes.enableVerifier(false);
  addBackendPasses(passes);
  if (failed(change(*trial->getOps<func::FuncOp>().begin(), copies)) ||
      failed(passes.run(*trial)))
    return failure();
  FailureOr<Isa::Listing> listing =
      Isa::getListing(*trial->getOps<Isa::ProgramOp>().begin(), target);
  if (failed(listing))
    return failure();
  llvm::Expected<Outcome> outcome = outcomeOf(*listing, target);
  if (!outcome)
    return emitError(module.getLoc(), toString(outcome.takeError()));
  return std::move(*outcome);
}
