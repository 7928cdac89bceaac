// Runs passes on MLIR, one by one.
#include "npu/Driver/Input.h"
#include "npu/Driver/Registration.h"
#include "npu/Support/Output.h"
#include "npu/Support/Tool.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

constexpr const char *overview = R"(Runs the compiler's passes on MLIR.

EXAMPLE:
  npu-opt model.mlir --npu-pipeline="calib=calib.npz" --mlir-print-ir-after-all
)";

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  npu::registerDialects(registry);
  npu::registerPasses();
  std::string header = mlir::registerCLIOptions(overview, registry);
  npu::initializeTool();
  npu::showOnlyOptions({"mlir-print-debuginfo", "mlir-print-ir-after",
                        "mlir-elide-resource", "pass-pipeline",
                        "split-input-file", "verify-diagnostics"});
  auto [input, output] = mlir::parseCLIOptions(argc, argv, header);

  auto file = npu::readInput(input);
  if (!file)
    return npu::exitStatus(file.takeError());
  // Written only at the end, so that a failure leaves an earlier file whole.
  std::string text;
  llvm::raw_string_ostream buffer(text);
  if (failed(mlir::MlirOptMain(
          output == "-" ? static_cast<llvm::raw_ostream &>(llvm::outs())
                        : buffer,
          std::move(*file), registry,
          mlir::MlirOptMainConfig::createFromCLOptions())))
    return 1;
  return npu::exitStatus(
      npu::writeFile(output, [&](llvm::raw_ostream &os) { os << text; }));
}
