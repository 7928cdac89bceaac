// The analysis of lifetimes, and the pass that prints it.
#include "Lifetimes.h"

#include "npu/Transforms/Backend.h"

#include "mlir/IR/AsmState.h"

namespace npu {
#define GEN_PASS_DEF_PRINTLIFETIMES
#include "npu/Passes/Backend.h.inc"
} // namespace npu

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

static void print(Lifetime life, AsmState &names, raw_ostream &os) {
  life.buffer.getResult().printAsOperand(os, names);
  os << ' ' << nameOf(life.buffer.getMemory()) << ' ' << life.buffer.getSize();
  if (life.last == Lifetime::never)
    os << ": unused\n";
  else if (life.last == Lifetime::forever)
    os << ": the whole program\n";
  else
    os << ": instructions " << life.first << " to " << life.last << '\n';
}

namespace {
struct PrintLifetimesPass : npu::impl::PrintLifetimesBase<PrintLifetimesPass> {
  void runOnOperation() override {
    auto printAll = [&](Isa::ProgramOp program, const Target &) {
      AsmState names(getOperation());
      for (Lifetime life :
           getChildAnalysis<LifetimeAnalysis>(program).lifetimes)
        print(life, names, llvm::outs());
      return success();
    };
    if (failed(Isa::withProgram(getOperation(), printAll)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
