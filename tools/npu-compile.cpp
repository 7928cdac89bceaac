// Compiles an ONNX or MLIR model into a binary for one target.
#include "npu/Data/Options.h"
#include "npu/Driver/Summary.h"
#include "npu/Support/Output.h"
#include "npu/Support/Progress.h"
#include "npu/Support/Tool.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace npu;

namespace {

constexpr const char *overview =
    R"(Compiles an ONNX or MLIR model into a binary.

EXAMPLE:
  npu-compile model.onnx --calib calib.npz -o model.npu
)";

std::vector<Flag> flagsOf(CompileOptions &options) {
  std::vector<Flag> all = options.flags();
  append_range(all, options.sizes.flags());
  return all;
}

struct Flags {
  using Text = cl::opt<std::string>;
  using Texts = cl::list<std::string>;
  using Value = cl::value_desc;

  cl::OptionCategory input{"The model and its data"};
  Text model{cl::Positional, cl::cat(input), cl::desc("MODEL")};
  Text test{"test", cl::cat(input), Value("DATA"),
            cl::desc("Other samples, to compare the binary with float on")};
  Text labels{"labels", cl::cat(input), Value("FILE"),
              cl::desc("The classes of the --test samples")};
  Texts outputs{"outputs", cl::cat(input), Value("NAME,..."),
                cl::CommaSeparated, cl::desc("Cut the graph at these tensors")};
  Texts inputs{"inputs", cl::cat(input), Value("NAME,..."), cl::CommaSeparated,
               cl::desc("Start the graph at these tensors")};
  cl::opt<bool> keepRounding{
      "keep-rounding", cl::cat(input),
      cl::desc("Keep every rounding of a model that is quantized already")};
  ImageFlags images;

  cl::OptionCategory machine{"The machine"};
  cl::OptionCategory formats{"Number formats (chosen for you, unless named)"};

  cl::OptionCategory results{"Results"};
  Text output{"o", cl::cat(results), Value("FILE"),
              cl::desc("The file to write")};
  Text emit{"emit", cl::cat(results), Value("STAGE"),
            cl::desc("Stop at float, quantized or isa, and write MLIR")};
  Texts against{
      "against", cl::cat(results), Value("KEY=VALUE,..."),
      cl::desc("Compare with other keys of the target, or other formats")};
  cl::opt<bool> printLayers{
      "print-layers", cl::cat(results),
      cl::desc("Print each layer's formats, error and cycles")};
  Text accuracy{"accuracy", cl::cat(results), Value("FILE.json"),
                cl::desc("Write each layer's formats and error")};
  Text report{"report", cl::cat(results), Value("FILE.html"),
              cl::desc("Write a page of figures, layers and timelines")};

  /// The values of each flag that the options declare themselves, by its name.
  std::map<StringRef, Texts> pipeline;

  Flags() {
    std::array categories = {&input, &machine, &formats, &results};
    CompileOptions options;
    for (const Flag &flag : flagsOf(options))
      pipeline.try_emplace(flag.name, StringRef(flag.name),
                           cl::cat(*categories[flag.topic]),
                           Value(flag.placeholder), cl::desc(flag.help));
  }
};

std::vector<std::string> listOf(const Flags::Texts &flag) {
  return {flag.begin(), flag.end()};
}

/// Shows a bar for each of the quantizer's stages in turn.
auto progressBars() {
  auto bar = std::make_shared<std::optional<Progress>>();
  return [bar, shown = size_t{0}](StringRef stage, size_t done,
                                  size_t total) mutable {
    if (!*bar || done == 0) {
      bar->emplace(stage, total);
      shown = 0;
    }
    (*bar)->advance(done - std::exchange(shown, done));
    if (done == total)
      bar->reset();
  };
}

auto stepBars() {
  return [bar = std::make_shared<std::optional<Progress>>()](
             StringRef step, size_t done, size_t total) {
    bar->reset();
    if (done == total)
      return;
    bar->emplace(step, total).advance(done);
    (*bar)->show();
  };
}

Error readOptions(const Flags &flags, CompileOptions &options) {
  for (const Flag &flag : flagsOf(options))
    if (Error error = flag.setAll(listOf(flags.pipeline.at(flag.name))))
      return error;
  options.emitMlir = !flags.emit.empty();
  if (options.emitMlir)
    if (Error error = parseFlag("emit", flags.emit, options.last))
      return error;
  if (options.emitMlir && !flags.report.empty())
    return makeError("--report describes a binary, so leave out --emit");
  if (options.emitMlir && !flags.test.empty())
    return makeError("--test runs a binary, so leave out --emit");
  if (flags.test.empty() && !flags.labels.empty())
    return makeError("--labels needs samples to run; name them with --test");

  options.outputs = listOf(flags.outputs);
  options.inputs = listOf(flags.inputs);
  options.against = listOf(flags.against);
  options.keepsRounding = flags.keepRounding;
  options.quantize.progress = progressBars();
  options.onStep = stepBars();

  Expected<ImageOptions> images = flags.images.get();
  if (!images)
    return images.takeError();
  options.test.labels = flags.labels;
  if (!flags.test.empty())
    if (Error error =
            openDataset(flags.test, *images).moveInto(options.test.samples))
      return error;
  return options.quantize.open(*images);
}

void print(const Flags &flags, const Compilation &result) {
  raw_ostream &os = isStandardOutput(flags.output) ||
                            isStandardOutput(flags.accuracy) ||
                            isStandardOutput(flags.report)
                        ? errs()
                        : outs();
  if (flags.printLayers && result.accuracy) {
    result.accuracy->print(os);
    os << "\n";
  }
  if (flags.printLayers && !result.binary.empty()) {
    printLayerCosts(result.statistics.front(), os);
    os << "\n";
  }
  printSummary(result, os);
}

/// The binary comes last, so that a command that fails has not replaced it.
Error writeFiles(const Flags &flags, const Compilation &result) {
  if (Error error = writeFile(
          flags.accuracy, [&](raw_ostream &os) { writeAccuracy(result, os); }))
    return error;
  if (Error error = writeFile(flags.report, [&](raw_ostream &os) {
        writeReport(sys::path::filename(flags.model), result, os);
      }))
    return error;
  return writeFile(flags.output, [&](raw_ostream &os) {
    if (result.binary.empty())
      os << result.mlir;
    else
      os << toStringRef(serialize(result.binary));
  });
}

Error run(const Flags &flags) {
  if (flags.model.empty() || (flags.output.empty() && flags.against.empty()))
    return makeError("name a model and an output, as in: npu-compile "
                     "model.onnx --calib calib.npz -o model.npu");
  std::vector<std::string> outputs = {flags.output, flags.accuracy,
                                      flags.report};
  std::vector<std::string> inputs = {flags.model, flags.test, flags.labels};
  for (StringRef file : {"calib", "target", "table"})
    append_range(inputs, flags.pipeline.at(file));
  if (Error error = checkOutputs(outputs, inputs))
    return error;
  CompileOptions options;
  if (Error error = readOptions(flags, options))
    return error;
  Expected<Compilation> result = compile(flags.model, options);
  if (!result)
    return result.takeError();
  if (Error error = checkOutputs(outputs, result->furtherInputs))
    return error;
  for (const std::string &warning : result->warnings)
    printWarning(warning);
  if (Error error = writeFiles(flags, *result))
    return error;
  print(flags, *result);
  return Error::success();
}

} // namespace

int main(int argc, char **argv) {
  Flags flags;
  cl::HideUnrelatedOptions({&flags.input, &flags.images.category,
                            &flags.machine, &flags.formats, &flags.results});
  Error error = parseCommandLine(argc, argv, overview);
  return exitStatus(error ? std::move(error) : run(flags));
}
