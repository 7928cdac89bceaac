// --npu-set-target: records the machine to compile for.
#include "npu/Driver/Pipeline.h"
#include "npu/Support/Error.h"
#include "npu/Transforms/PassWithFlags.h"

using namespace mlir;

namespace npu {

#define GEN_PASS_DEF_SETTARGETPASS
#include "npu/Passes/Driver.h.inc"

llvm::Expected<Target> TargetChoice::applyTo(Target target,
                                             StringRef origin) const {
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
  return target.with(yaml, origin);
}

namespace {
struct SetTargetPass
    : PassWithFlags<impl::SetTargetPassBase<SetTargetPass>, TargetChoice> {
  using PassWithFlags::PassWithFlags;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<NpuDialect>();
  }

  void runOnOperation() override {
    for (ModuleOp module : entriesOf(getOperation())) {
      FailureOr<Target> recorded = getTarget(module);
      if (failed(recorded))
        return signalPassFailure();
      llvm::Expected<Target> target = options->applyTo(*recorded);
      if (!target) {
        // The fault is in a flag or a target file, and not in the model.
        emitError(UnknownLoc::get(&getContext()), toString(target.takeError()));
        return signalPassFailure();
      }
      setTarget(module, *target);
    }
  }
};
} // namespace

std::unique_ptr<Pass> createSetTarget(const TargetChoice &choice) {
  return std::make_unique<SetTargetPass>(
      std::make_shared<TargetChoice>(choice));
}

} // namespace npu
