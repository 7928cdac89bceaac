// The analysis of dependencies, and the pass that prints it.
#include "DependencyAnalysis.h"

#include "npu/Transforms/Backend.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"

namespace npu {
#define GEN_PASS_DEF_PRINTDEPENDENCIES
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;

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
