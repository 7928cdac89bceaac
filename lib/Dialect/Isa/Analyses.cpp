#include "npu/Dialect/Isa/Analyses.h"

using namespace mlir;
using namespace npu;

/// The interlocks (I3) do not see what the host or another device does, so a
/// buffer that those touch keeps its addresses for the whole program.
static bool isTouchedFromOutside(Isa::BufferOp buffer, Operation *user,
                                 const Target &target) {
  return buffer.getMemory() == Memory::Dram &&
         (!isa<Isa::InstructionOpInterface>(user) ||
          isa<Isa::ReceiveOp>(user) ||
          (target.dram == Sharing::Shared && target.devices > 1));
}

LifetimeAnalysis::LifetimeAnalysis(Operation *program) {
  Target target = *getTarget(program->getParentOfType<ModuleOp>());
  DenseMap<Value, size_t> indices;
  int64_t now = 0;
  for (Operation &op : *cast<Isa::ProgramOp>(program).getBody()) {
    if (auto buffer = dyn_cast<Isa::BufferOp>(op)) {
      indices[buffer] = lifetimes.size();
      lifetimes.push_back({buffer});
    }
    for (Value operand : op.getOperands()) {
      Lifetime &life = lifetimes[indices[operand]];
      bool always = isTouchedFromOutside(life.buffer, &op, target);
      life.first = std::min(life.first, always ? Lifetime::beforeStart : now);
      life.last = std::max(life.last, always ? Lifetime::forever : now);
    }
    now += isa<Isa::InstructionOpInterface>(op);
  }
}

DependencyAnalysis::DependencyAnalysis(Operation *program) {
  Target target = *getTarget(program->getParentOfType<ModuleOp>());
  auto listed = Isa::getListing(cast<Isa::ProgramOp>(program), target);
  if (failed(listed))
    return;
  listing = std::move(*listed);
  if (llvm::Error error =
          findDependencies(listing.instructions, target).moveInto(dependencies))
    emitError(program->getLoc(), toString(std::move(error)));
  else
    isValid = true;
}
