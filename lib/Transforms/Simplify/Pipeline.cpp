// The order of the simplifying passes.
#include "npu/Transforms/Simplify.h"

#include "mlir/Pass/PassRegistry.h"

namespace npu {

namespace generated {
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Simplify.h.inc"
} // namespace generated

void addSimplifyPasses(mlir::OpPassManager &manager) {
  manager.addPass(createMergeDuplicates());
  manager.addPass(createCancelTransposes());
  manager.addPass(createSinkReshapes());
  manager.addPass(createMergeDuplicates());
  manager.addPass(createCombineElementwise());
  manager.addPass(createMergeMovement());
  manager.addPass(createFoldIntoProducts());
  manager.addPass(createFoldShuffles());
  manager.addPass(createMergeDuplicates());
}

void registerSimplifyPasses() {
  generated::registerSimplifyPasses();
  mlir::PassPipelineRegistration<>(
      "npu-simplify", "Every simplifying pass, in order", addSimplifyPasses);
}

} // namespace npu
