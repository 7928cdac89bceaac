// Translates between MLIR and the formats at either end of the compiler.
#include "npu/Driver/Input.h"
#include "npu/Driver/Registration.h"
#include "npu/Export/Binary.h"
#include "npu/Import/Onnx.h"
#include "npu/Support/Output.h"
#include "npu/Support/Tool.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

namespace cl = llvm::cl;

constexpr const char *overview =
    R"(Translates ONNX and binaries to and from MLIR.

EXAMPLE:
  npu-translate --import-onnx model.onnx --mlir-print-debuginfo -o model.mlir
)";

int main(int argc, char **argv) {
  npu::registerOnnxTranslation();
  npu::registerBinaryTranslations();
  mlir::registerAsmPrinterCLOptions();
  cl::opt<std::string> input(cl::Positional, cl::desc("FILE"), cl::init("-"));
  cl::opt<std::string> output("o", cl::value_desc("FILE"), cl::init("-"),
                              cl::desc("The file to write"));
  cl::opt<const mlir::Translation *, false, mlir::TranslationParser>
      translation("", cl::desc("What to do"));
  cl::opt<bool> listOperators("list-operators",
                              cl::desc("Print the supported ONNX operators"));
  npu::showOnlyOptions({"mlir-print-debuginfo", "mlir-elide-resource"});
  if (llvm::Error error = npu::parseCommandLine(argc, argv, overview))
    return npu::exitStatus(std::move(error));
  if (listOperators)
    return npu::exitStatus(npu::writeFile(output, npu::printOnnxOperators));
  if (translation.getNumOccurrences() != 1)
    return npu::exitStatus(llvm::createStringError(
        "give one of --import-onnx, --to-binary, "
        "--from-binary, --list-external-data or --list-operators"));

  if (llvm::Error error = npu::checkOutputs({output}, {input}))
    return npu::exitStatus(std::move(error));
  auto file = npu::readInput(input);
  if (!file)
    return npu::exitStatus(file.takeError());
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*file), llvm::SMLoc());

  mlir::DialectRegistry registry;
  npu::registerDialects(registry);
  mlir::MLIRContext context(registry);
  mlir::SourceMgrDiagnosticHandler handler(*sources, &context);
  // Written only at the end, so that a failure leaves an earlier file whole.
  std::string text;
  llvm::raw_string_ostream buffer(text);
  if (failed((*translation.getValue())(sources, buffer, &context)))
    return 1;
  return npu::exitStatus(
      npu::writeFile(output, [&](llvm::raw_ostream &os) { os << text; }));
}
