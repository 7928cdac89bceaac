// npu-translate's --to-binary and --from-binary.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Export/Binary.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace npu;

static LogicalResult toBinary(ModuleOp module, raw_ostream &os) {
  FailureOr<Binary> binary = exportBinary(module);
  if (succeeded(binary))
    os << llvm::toStringRef(serialize(*binary));
  return binary;
}

static OwningOpRef<Operation *> fromBinary(StringRef bytes,
                                           MLIRContext *context) {
  llvm::Expected<Binary> binary =
      deserialize(llvm::arrayRefFromStringRef(bytes));
  if (binary)
    return importBinary(*binary, context);
  emitError(UnknownLoc::get(context), toString(binary.takeError()));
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
