// Import before the pipeline, export after it, and diagnostics as messages.
#include "npu/Driver/Compiler.h"

#include "Against.h"
#include "OtherSizes.h"
#include "SizedImport.h"
#include "npu/Dialect/Npu/Elements.h"
#include "npu/Driver/Input.h"
#include "npu/Driver/Registration.h"
#include "npu/Export/Binary.h"
#include "npu/Import/Onnx.h"
#include "npu/Transforms/Entries.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace npu {

/// One message, which starts with the file and the node unless it names them.
static std::string describe(const Diagnostic &diagnostic, StringRef path) {
  std::string text = diagnostic.str();
  Location location = diagnostic.getLocation();
  auto node = location->findInstanceOf<NameLoc>();
  if (node && !StringRef(text).contains("'" + node.getName().str() + "'"))
    text = llvm::formatv("node '{0}': {1}", node.getName().strref(), text);
  if (auto line = location->findInstanceOf<FileLineColLoc>();
      line && line.getLine())
    return llvm::formatv("{0}:{1}:{2}: {3}", line.getFilename().strref(),
                         line.getLine(), line.getColumn(), text);
  bool needsPath =
      !llvm::isa<UnknownLoc>(location) && !StringRef(text).starts_with(path);
  return needsPath ? (path + ": " + text).str() : text;
}

namespace {
/// Each pass that changes weights leaves the old ones behind in the context.
struct WeightReleaser : PassInstrumentation {
  explicit WeightReleaser(ArrayRef<ModuleOp> live) : live(live) {}
  void runAfterPass(Pass *, Operation *) override {
    releaseUnusedElements(live);
  }

  SmallVector<ModuleOp, 2> live;
};

/// The steps that can take long, with the pass that each is.
constexpr std::array<std::pair<StringLiteral, StringLiteral>, 8> longSteps = {
    {{"Reading the model", ""},
     {"Making entry points", "npu-make-entries"},
     {"Dividing among devices", "npu-partition"},
     {"Trying bands", "npu-fuse-bands"},
     {"Planning tiles", "npu-plan"},
     {"Writing instructions", "npu-tile"},
     {"Allocating buffers", "npu-allocate"},
     {"Scheduling", "npu-schedule"}}};

struct StepReporter : PassInstrumentation {
  explicit StepReporter(const CompileOptions &options) : options(options) {}

  void report(size_t step) const {
    if (options.onStep)
      options.onStep(step < longSteps.size() ? longSteps[step].first : "", step,
                     longSteps.size());
  }
  void end() const { report(longSteps.size()); }
  void runBeforePass(Pass *pass, Operation *) override {
    for (auto [index, step] : llvm::enumerate(longSteps))
      if (index > 0 && step.second == pass->getArgument())
        report(index);
  }
  void runAfterPass(Pass *, Operation *) override { end(); }
  void runAfterPassFailed(Pass *, Operation *) override { end(); }

  const CompileOptions &options;
};

class Compiler {
public:
  Compiler(MLIRContext *context, const CompileOptions &options,
           Compilation &compilation)
      : context(context), options(options), compilation(compilation) {}

  /// `signature` is null for MLIR.
  LogicalResult run(llvm::MemoryBufferRef file, const Signature *signature);

private:
  LogicalResult fail(const Twine &message) const {
    return emitError(UnknownLoc::get(context), message);
  }
  OwningOpRef<ModuleOp> parseMlir(llvm::MemoryBufferRef file);
  OnnxOptions onnxOptions(StringRef path);
  OwningOpRef<ModuleOp> importModel(llvm::MemoryBufferRef file,
                                    const Signature &signature);
  LogicalResult runPipeline();
  LogicalResult compareWithFloat();

  MLIRContext *context;
  const CompileOptions &options;
  Compilation &compilation;
  SizePlan plan;
  /// `source` is the model as it was imported, if it is to be compared with.
  OwningOpRef<ModuleOp> module, source;
};
} // namespace

OwningOpRef<ModuleOp> Compiler::parseMlir(llvm::MemoryBufferRef file) {
  if (!options.sizes.empty() || !options.outputs.empty() ||
      !options.inputs.empty()) {
    std::ignore = fail("--shape, --dim, --state, --context, --inputs and "
                       "--outputs are for ONNX models");
    return nullptr;
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(file, /*RequiresNullTerminator=*/false),
      SMLoc());
  OwningOpRef<ModuleOp> parsed = parseSourceFile<ModuleOp>(sources, context);
  if (parsed)
    llvm::copy_if(getFrozenInputs(entriesOf(*parsed)[0]),
                  std::back_inserter(compilation.frozen),
                  [](const FrozenInput &input) {
                    return !input.isDigest() && !input.isUnused();
                  });
  return parsed;
}

OnnxOptions Compiler::onnxOptions(StringRef path) {
  OnnxOptions onnx;
  onnx.outputs = options.outputs;
  for (const SizePlan::State &state : plan.states)
    if (!onnx.outputs.empty() && !state.output.empty())
      onnx.outputs.push_back(state.output);
  onnx.inputs = options.inputs;
  onnx.keepsRounding = options.keepsRounding;
  onnx.hasFreeSizes = !plan.entries.empty();
  onnx.padsCaches = plan.hasCache();
  onnx.onRead = [this](StringRef data) {
    if (!llvm::is_contained(compilation.furtherInputs, data))
      compilation.furtherInputs.push_back(data.str());
  };
  onnx.path = path;
  const Dataset *data = options.quantize.calibration.get();
  if (data)
    onnx.resolveShape = std::bind_front(&Dataset::resolveShape, data);
  if (data && !options.quantize.timingOnly) {
    onnx.hasData = std::bind_front(&Dataset::hasDataFor, data);
    onnx.constantValue = [this, data](const Port &input) {
      llvm::Expected<std::optional<HostArray>> value =
          constantValue(*data, input);
      if (value && *value &&
          !llvm::is_contained(compilation.frozen,
                              FrozenInput{input.name, **value}))
        compilation.frozen.push_back({input.name, **value});
      return value;
    };
  }
  return onnx;
}

OwningOpRef<ModuleOp> Compiler::importModel(llvm::MemoryBufferRef file,
                                            const Signature &signature) {
  StringRef path = file.getBufferIdentifier();
  Location location =
      FileLineColLoc::get(context, llvm::sys::path::filename(path), 0, 0);
  const Dataset *data = options.quantize.timingOnly
                            ? nullptr
                            : options.quantize.calibration.get();
  if (llvm::Error error =
          SizePlan::make(signature, options.sizes, data).moveInto(plan)) {
    emitError(location, toString(std::move(error)));
    return nullptr;
  }
  auto importAt = [&](ArrayRef<int64_t> sizes) -> OwningOpRef<ModuleOp> {
    OnnxOptions onnx = onnxOptions(path);
    onnx.shapes = plan.shapesAt(sizes);
    OwningOpRef<ModuleOp> own = importOnnx(file, onnx, context);
    if (own)
      own.get()->setLoc(location);
    return own && succeeded(markStates(*own, plan)) ? std::move(own) : nullptr;
  };
  if (plan.entries.empty())
    return importAt({});
  OwningOpRef<ModuleOp> sized = importSized(context, plan, importAt);
  if (!sized)
    return nullptr;
  releaseUnusedElements(*sized);
  if (plan.hasCache() &&
      failed(checkCache(*sized, data ? *data : *randomDataset(1))))
    return nullptr;
  return sized;
}

LogicalResult Compiler::runPipeline() {
  PipelineOptions own = options;
  own.quantize.onResult = [&](const QuantizeResult &result) {
    compilation.accuracy = result;
  };
  PassManager passes(module.get()->getName());
  passes.addInstrumentation(std::make_unique<WeightReleaser>(
      source ? ArrayRef<ModuleOp>{*module, *source}
             : ArrayRef<ModuleOp>{*module}));
  passes.addInstrumentation(std::make_unique<StepReporter>(options));
  return failure(failed(addPipeline(passes, *module, own)) ||
                 failed(passes.run(*module)));
}

LogicalResult Compiler::compareWithFloat() {
  PipelineOptions inFloat;
  inFloat.last = Stage::Float;
  PassManager passes(source.get()->getName());
  if (failed(addPipeline(passes, *source, inFloat)))
    return failure();
  passes.addPass(createMakeEntries());
  passes.addPass(createKeepStates());
  if (failed(passes.run(*source)))
    return failure();
  if (compilation.accuracy && !plan.hasCache())
    if (llvm::Error error =
            checkOtherSizes(plan, *source, options.quantize, compilation))
      return emitError(source->getLoc(), toString(std::move(error)));
  ArrayRef<OutputResult> outputs;
  if (compilation.accuracy)
    outputs = compilation.accuracy->outputs;
  if (options.test.samples)
    if (llvm::Error error = compare(compilation.binary, *source, outputs,
                                    options.test, compilation.warnings)
                                .moveInto(compilation.test))
      return fail(toString(std::move(error)));
  return success();
}

LogicalResult Compiler::run(llvm::MemoryBufferRef file,
                            const Signature *signature) {
  StepReporter(options).report(0);
  module = signature ? importModel(file, *signature) : parseMlir(file);
  StepReporter(options).end();
  if (!module)
    return failure();
  if (options.test.samples && stageOf(*module) != Stage::Float)
    return module->emitError("--test needs the float model to compare with, "
                             "and this one is quantized already");
  if (options.test.samples || (!plan.entries.empty() && !plan.hasCache()))
    source = module->clone();
  if (failed(runPipeline()))
    return failure();

  if (options.emitMlir) {
    // Locations let a later error point into the source model.
    llvm::raw_string_ostream os(compilation.mlir);
    module->print(os, OpPrintingFlags().enableDebugInfo());
    return success();
  }
  FailureOr<Binary> binary = exportBinary(*module);
  if (failed(binary))
    return failure();
  compilation.binary = std::move(*binary);
  if (llvm::Error error =
          measureAll(compilation.binary).moveInto(compilation.statistics))
    return module->emitError(toString(std::move(error)));
  return source ? compareWithFloat() : success();
}

static llvm::Expected<Compilation> compileFile(llvm::MemoryBufferRef file,
                                               const Signature *signature,
                                               const CompileOptions &options) {
  StringRef path = file.getBufferIdentifier();
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();

  Compilation compilation;
  for (const auto &data : {options.quantize.calibration, options.test.samples})
    if (const ImageFolder *images = data ? data->images() : nullptr) {
      llvm::append_range(compilation.furtherInputs, images->paths());
      llvm::append_range(compilation.warnings, images->warnings);
    }
  std::optional<std::string> firstError;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      compilation.warnings.push_back(describe(diagnostic, path));
    else if (!firstError)
      firstError = describe(diagnostic, path);
  });
  if (failed(Compiler(&context, options, compilation).run(file, signature)) ||
      firstError)
    return llvm::createStringError(
        firstError.value_or(path.str() + ": cannot be compiled"));
  return compilation;
}

static llvm::Expected<Compilation> compileOne(StringRef path,
                                              llvm::MemoryBufferRef file,
                                              const CompileOptions &options) {
  if (path.ends_with_insensitive(".mlir") ||
      path.ends_with_insensitive(".mlirbc") || isBytecode(file))
    return compileFile(file, nullptr, options);
  llvm::Expected<Signature> signature = readSignature(file);
  if (!signature)
    return signature.takeError();
  // Such outputs must be the reference's own integers. A model's roundings snap
  // small errors away, so that takes fewer cycles with them, where it can be
  // done.
  if (signature->hasByteOutputs && !options.keepsRounding) {
    CompileOptions keeping = options;
    keeping.keepsRounding = true;
    llvm::Expected<Compilation> kept = compileFile(file, &*signature, keeping);
    if (kept)
      return kept;
    consumeError(kept.takeError());
  }
  return compileFile(file, &*signature, options);
}

llvm::Expected<Compilation> compile(StringRef path,
                                    const CompileOptions &options) {
  auto file = readInput(path);
  if (!file)
    return file.takeError();
  auto with = [&](const CompileOptions &own) {
    return compileOne(path, **file, own);
  };
  return options.against.empty() ? with(options)
                                 : compileAgainst(options, with);
}

} // namespace npu
