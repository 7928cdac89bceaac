// Import before the pipeline, export after it, and diagnostics as messages.
#include "npu/Driver/Compiler.h"
#include "npu/Driver/Input.h"
#include "npu/Driver/Registration.h"
#include "npu/Export/Binary.h"
#include "npu/Import/Onnx.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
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

static OwningOpRef<ModuleOp>
importModel(std::unique_ptr<llvm::MemoryBuffer> file,
            const CompileOptions &options, Compilation &compilation,
            MLIRContext *context) {
  StringRef path = file->getBufferIdentifier();
  if (path.ends_with_insensitive(".mlir") ||
      path.ends_with_insensitive(".mlirbc") || isBytecode(*file)) {
    if (!options.shapes.empty() || !options.outputs.empty() ||
        !options.inputs.empty()) {
      emitError(UnknownLoc::get(context),
                "--inputs, --shape and --outputs are for ONNX models");
      return nullptr;
    }
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(file), SMLoc());
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context);
    if (module)
      llvm::copy_if(getFrozenInputs(*module),
                    std::back_inserter(compilation.frozen),
                    [](const FrozenInput &input) {
                      return !input.isDigest() && !input.isUnused();
                    });
    return module;
  }

  OnnxOptions onnx;
  onnx.shapes = options.shapes;
  onnx.outputs = options.outputs;
  onnx.inputs = options.inputs;
  onnx.keepsRounding = options.keepsRounding;
  onnx.onRead = [&](StringRef data) {
    compilation.furtherInputs.push_back(data.str());
  };
  onnx.path = path;
  const Dataset *data = options.quantize.calibration.get();
  if (data)
    onnx.resolveShape = std::bind_front(&Dataset::resolveShape, data);
  if (data && !options.quantize.timingOnly) {
    onnx.hasData = std::bind_front(&Dataset::hasDataFor, data);
    onnx.constantValue = [&](const Port &input) {
      llvm::Expected<std::optional<HostArray>> value =
          constantValue(*data, input);
      if (value && *value)
        compilation.frozen.push_back({input.name, **value});
      return value;
    };
  }
  OwningOpRef<ModuleOp> module = importOnnx(*file, onnx, context);
  if (module)
    (*module)->setLoc(
        FileLineColLoc::get(context, llvm::sys::path::filename(path), 0, 0));
  return module;
}

static LogicalResult runPipeline(ModuleOp module,
                                 const PipelineOptions &options) {
  PassManager passes(module->getName());
  return failure(failed(addPipeline(passes, module, options)) ||
                 failed(passes.run(module)));
}

/// `source` is a copy of the model as it was imported.
static LogicalResult testBinary(ModuleOp source, const TestData &data,
                                Compilation &compilation) {
  PipelineOptions inFloat;
  inFloat.last = Stage::Float;
  if (failed(runPipeline(source, inFloat)))
    return failure();
  ArrayRef<OutputResult> outputs;
  if (compilation.accuracy)
    outputs = compilation.accuracy->outputs;
  return withModel(source, [&](func::FuncOp model, const Target &) {
    if (llvm::Error error = compare(compilation.binary->program, model, outputs,
                                    data, compilation.warnings)
                                .moveInto(compilation.test))
      return LogicalResult(emitError(UnknownLoc::get(source.getContext()),
                                     toString(std::move(error))));
    return success();
  });
}

static LogicalResult compileModule(ModuleOp module,
                                   const CompileOptions &options,
                                   Compilation &compilation) {
  OwningOpRef<ModuleOp> source;
  if (options.test.samples) {
    if (stageOf(module) != Stage::Float)
      return module.emitError("--test needs the float model to compare with, "
                              "and this one is quantized already");
    source = module.clone();
  }
  PipelineOptions own = options;
  own.quantize.onResult = [&](const QuantizeResult &result) {
    compilation.accuracy = result;
  };
  if (failed(runPipeline(module, own)))
    return failure();

  if (options.emitMlir) {
    // Locations let a later error point into the source model.
    llvm::raw_string_ostream os(compilation.mlir);
    module->print(os, OpPrintingFlags().enableDebugInfo());
    return success();
  }
  FailureOr<Program> program = exportProgram(module);
  if (failed(program))
    return failure();
  llvm::Expected<Statistics> statistics = measure(*program);
  if (!statistics)
    return module.emitError(toString(statistics.takeError()));
  compilation.binary = {std::move(*program), std::move(*statistics)};
  return source ? testBinary(*source, options.test, compilation) : success();
}

llvm::Expected<Compilation> compile(StringRef path,
                                    const CompileOptions &options) {
  auto file = readInput(path);
  if (!file)
    return file.takeError();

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
  OwningOpRef<ModuleOp> module =
      importModel(std::move(*file), options, compilation, &context);
  if (!module || failed(compileModule(*module, options, compilation)) ||
      firstError)
    return llvm::createStringError(
        firstError.value_or(path.str() + ": cannot be compiled"));
  return compilation;
}

} // namespace npu
