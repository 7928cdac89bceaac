// Every dialect and pass of the toolchain.
#include "npu/Driver/Registration.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Npu.h"
#include "npu/Driver/Pipeline.h"
#include "npu/Import/Tosa.h"
#include "npu/Transforms/Dump.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/Transforms/Passes.h"

namespace npu {

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::func::FuncDialect>();
  registry.insert<NpuDialect, Isa::IsaDialect>();
  registerTosaInput(registry);
}

void registerPasses() {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  registerTosaPasses();
  registerSimplifyPasses();
  registerPartitionPasses();
  registerQuantizePasses();
  registerDumpPasses();
  registerBackendPasses();
  registerDriverPasses();
}

} // namespace npu
