// Every dialect and pass of the toolchain.
#include "npu/Driver/Registration.h"
#include "npu/Dialect/Calib/Calib.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Npu.h"
#include "npu/Driver/Pipeline.h"
#include "npu/Import/Tosa.h"
#include "npu/Transforms/Backend.h"
#include "npu/Transforms/Dump.h"
#include "npu/Transforms/Entries.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Transforms/Passes.h"

namespace npu {

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::func::FuncDialect>();
  registry.insert<NpuDialect, calib::CalibDialect, Isa::IsaDialect>();
  registerTosaInput(registry);
  // An error about a module would otherwise print all of it, weights included.
  registry.addExtension(
      +[](mlir::MLIRContext *context, mlir::BuiltinDialect *) {
        context->printOpOnDiagnostic(false);
      });
}

void registerPasses() {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  registerTosaPasses();
  registerSimplifyPasses();
  registerPartitionPasses();
  registerQuantizePasses();
  registerEntriesPasses();
  registerDumpPasses();
  registerBackendPasses();
  registerDriverPasses();
}

} // namespace npu
