// The passes that print what allocation and scheduling go by.
#include "npu/Dialect/Isa/Analyses.h"
#include "npu/Transforms/Backend.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"

namespace npu {
#define GEN_PASS_DEF_PRINTLIFETIMES
#define GEN_PASS_DEF_PRINTDEPENDENCIES
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;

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

static void print(Operation *op, ArrayRef<Dependency> dependencies,
                  AsmState &names, raw_ostream &os) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  cast<MemoryEffectOpInterface>(op).getEffects(effects);
  os << op->getName() << ':';
  llvm::ListSeparator comma(",");
  for (const MemoryEffects::EffectInstance &effect : effects) {
    os << comma
       << (isa<MemoryEffects::Read>(effect.getEffect()) ? " reads "
                                                        : " writes ")
       << effect.getResource()->getName();
    if (Value buffer = effect.getValue())
      buffer.printAsOperand(os << ' ', names);
  }
  for (Dependency dependency : dependencies)
    os << (dependency.orderOnly ? "; follows " : "; waits for ")
       << dependency.on;
  os << '\n';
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

struct PrintDependenciesPass
    : npu::impl::PrintDependenciesBase<PrintDependenciesPass> {
  void runOnOperation() override {
    auto printAll = [&](Isa::ProgramOp program, const Target &) {
      const auto &analysis = getChildAnalysis<DependencyAnalysis>(program);
      AsmState names(getOperation());
      for (auto [index, earlier] : llvm::enumerate(analysis.dependencies))
        print(analysis.listing.ops[index], earlier, names,
              llvm::outs() << index << ' ');
      return success(analysis.isValid);
    };
    if (failed(Isa::withProgram(getOperation(), printAll)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
