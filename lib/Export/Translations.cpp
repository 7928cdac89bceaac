// npu-translate's --to-binary and --from-binary.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Export/Binary.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace npu;

static LogicalResult toBinary(ModuleOp module, raw_ostream &os) {
  FailureOr<Program> program = exportProgram(module);
  if (succeeded(program))
    os << llvm::toStringRef(serialize(*program));
  return program;
}

static OwningOpRef<Operation *> fromBinary(StringRef bytes,
                                           MLIRContext *context) {
  llvm::Expected<Program> program =
      deserialize(llvm::arrayRefFromStringRef(bytes));
  if (program)
    return importProgram(*program, context);
  emitError(UnknownLoc::get(context), toString(program.takeError()));
  return {};
}

void npu::registerBinaryTranslations() {
  TranslateFromMLIRRegistration(
      "to-binary", "Assemble the isa dialect into a .npu file", toBinary,
      [](DialectRegistry &registry) {
        registry.insert<NpuDialect, Isa::IsaDialect>();
      });
  TranslateToMLIRRegistration("from-binary",
                              "Disassemble a .npu file into the isa dialect",
                              fromBinary);
}
