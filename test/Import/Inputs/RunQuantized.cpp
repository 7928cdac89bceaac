// run-quantized FOLDER...: quantizes each folder's model.onnx on its calib.npz,
// for a target and formats drawn from the folder's number, and checks that the
// emulator agrees with the interpreter on its test.npz.
#include "Inputs/Agreement.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Driver/Compiler.h"
#include "npu/Driver/Registration.h"
#include "npu/Support/Output.h"
#include "npu/Support/Tool.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/Path.h"

using namespace npu;

static QuantizeOptions randomFormats(test::Random &random) {
  auto pickFormat = [&](std::initializer_list<const char *> names) {
    return cantFail(FormatName::parse(random.pick(names)));
  };
  QuantizeOptions options;
  auto &[weights, activations, terms] = options.formats;
  activations = pickFormat({"fixed8", "fixed16", "power4", "power6"});
  weights = pickFormat({"power3", "power4", "power4", "power5"});
  if (activations->kind == FormatKind::Power && random.oneIn(2))
    weights = pickFormat({"fixed8", "fixed16"});
  if (random.oneIn(2))
    terms = random.between(1, maxTerms);
  if (random.oneIn(8))
    options.rounding = random.pick<Rounding>();
  return options;
}

static llvm::Expected<Compilation> quantizeCase(const std::string &folder,
                                                test::Random &random) {
  Target target = test::randomTarget(random);
  if (random.oneIn(3))
    test::addDevices(random, target);
  CompileOptions options;
  options.target.name = folder + "/target.yaml";
  if (llvm::Error error =
          writeFile(options.target.name,
                    [&](llvm::raw_ostream &os) { os << target.toYaml(); }))
    return error;
  options.quantize = randomFormats(random);
  options.quantize.calibrationPath = folder + "/calib.npz";
  options.last = Stage::Quantized;
  options.emitMlir = true;
  if (llvm::Error error = options.open())
    return error;
  return compile(folder + "/model.onnx", options);
}

static llvm::Error runCase(const std::string &folder) {
  test::Random random(std::stoull(llvm::sys::path::filename(folder).str()));
  llvm::Expected<Compilation> quantized = quantizeCase(folder, random);
  if (!quantized)
    return quantized.takeError();

  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  auto module =
      mlir::parseSourceString<mlir::ModuleOp>(quantized->mlir, &context);
  if (!module)
    return makeError("the quantized model does not parse back");
  Samples samples =
      cantFail(Samples::bind(*cantFail(openDataset(folder + "/test.npz")),
                             getInputPorts(*getModel(*module))));
  return test::checkAgreement(*module, cantFail(samples.read(0)), random)
      .takeError();
}

int main(int argc, char **argv) {
  int status = 0;
  for (const char *folder : llvm::ArrayRef(argv + 1, argc - 1))
    if (llvm::Error error = runCase(folder))
      status = exitStatus(within(folder, std::move(error)));
  return status;
}
