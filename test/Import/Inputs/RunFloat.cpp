// run-float [--keep-rounding] [--pad-caches] FOLDER...: imports each folder's
// model.onnx, and interprets its test.npz into imported.npz and, once
// simplified, into simplified.npz.
#include "npu/Data/NpzWriter.h"
#include "npu/Data/Samples.h"
#include "npu/Import/Onnx.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Support/Tool.h"
#include "npu/Transforms/Simplify.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace npu;

static llvm::Error interpret(mlir::ModuleOp module, const Dataset &data,
                             const std::string &path) {
  mlir::func::FuncOp model = *getModel(module);
  auto samples = Samples::bind(data, getInputPorts(model));
  if (!samples)
    return samples.takeError();
  auto writer = NpzWriter::create(path, getOutputPorts(model), samples->size());
  if (!writer)
    return writer.takeError();
  Interpreter interpreter(model, {.lanes = 32, .stages = 8});
  for (size_t sample = 0; sample < samples->size(); ++sample) {
    auto inputs = samples->read(sample);
    if (!inputs)
      return inputs.takeError();
    auto outputs = interpreter.run(*inputs);
    if (!outputs)
      return outputs.takeError();
    if (llvm::Error error = (*writer)->write(sample, *outputs))
      return error;
  }
  return (*writer)->commit();
}

static llvm::Error runCase(const std::string &folder, OnnxOptions options) {
  auto file = llvm::MemoryBuffer::getFile(folder + "/model.onnx");
  if (!file)
    return llvm::errorCodeToError(file.getError());
  auto data = openDataset(folder + "/test.npz");
  if (!data)
    return data.takeError();
  options.path = (*file)->getBufferIdentifier();
  options.resolveShape = std::bind_front(&Dataset::resolveShape, data->get());
  options.constantValue = std::bind_front(constantValue, std::cref(**data));

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  std::string message;
  context.getDiagEngine().registerHandler(
      [&](mlir::Diagnostic &diagnostic) { message += diagnostic.str(); });
  auto module = importOnnx(**file, options, &context);
  if (!module)
    return llvm::createStringError(message);
  if (llvm::Error error = interpret(*module, **data, folder + "/imported.npz"))
    return error;
  mlir::PassManager passes(&context);
  addSimplifyPasses(passes);
  if (failed(passes.run(*module)))
    return makeError("{0}: {1}", folder, message);
  return interpret(*module, **data, folder + "/simplified.npz");
}

int main(int argc, char **argv) {
  int status = 0;
  OnnxOptions options;
  for (llvm::StringRef word : llvm::ArrayRef(argv + 1, argc - 1))
    if (word == "--keep-rounding")
      options.keepsRounding = true;
    else if (word == "--pad-caches")
      options.padsCaches = true;
    else
      status |= exitStatus(runCase(word.str(), options));
  return status;
}
