// All that `npu-run` does, once its flags are read.
#include "npu/Run/Run.h"

#include "npu/Data/NpzWriter.h"
#include "npu/Machine/Statistics.h"
#include "npu/Run/Golden.h"
#include "npu/Run/Score.h"
#include "npu/Run/Trace.h"
#include "npu/Support/Output.h"
#include "npu/Support/Progress.h"
#include "npu/Support/Tool.h"

using namespace npu;
using llvm::Error;
using llvm::Expected;
using llvm::raw_ostream;

namespace {

/// What running the samples adds to the statistics.
struct Outcome {
  size_t samples = 0;
  std::optional<Score> score;
  /// The images, in the order in which they ran.
  std::vector<std::string> names;
  /// Committed last, so that a run that fails has not replaced the outputs.
  std::unique_ptr<NpzWriter> writer;
};

} // namespace

static std::vector<std::string> outputsOf(const RunOptions &options) {
  return {options.output, options.names, options.stats, options.trace};
}

static Error checkOptions(const RunOptions &options) {
  const std::pair<const char *, bool> needInput[] = {
      {"-o", !options.output.empty()},
      {"--labels", !options.labels.empty()},
      {"--names", !options.names.empty()},
      {"--state", !options.feedback.empty()},
      {"--golden", !options.golden.empty()}};
  for (auto [flag, isGiven] : needInput)
    if (isGiven && options.input.empty())
      return makeError("{0} needs samples to run; name them with --input",
                       flag);
  return checkOutputs(outputsOf(options),
                      {options.program, options.input, options.labels});
}

static Error runFeed(const RunOptions &options, const Program &program,
                     const Feed &feed, Emulator &emulator, Outcome &outcome) {
  std::unique_ptr<NpzWriter> &writer = outcome.writer;
  if (!options.output.empty()) {
    std::vector<Port> ports;
    llvm::append_range(
        ports, llvm::map_range(program.outputs, std::mem_fn(&Binding::port)));
    if (Error error = NpzWriter::create(options.output, ports, feed.size())
                          .moveInto(writer))
      return error;
  }
  std::optional<Progress> progress(std::in_place, "running", feed.size());
  Watch watch(program);
  watch.allowSaturation(options.allowsSaturation);
  Error error = feed.run(emulator, options.threads, watch,
                         [&](size_t sample, const Inference &result) {
                           progress->advance();
                           if (outcome.score)
                             outcome.score->add(sample, result.outputs.front());
                           return writer ? writer->write(sample, result.outputs)
                                         : Error::success();
                         });
  progress.reset();
  if (error)
    return error;
  if (Error voided = watch.finish())
    return within(options.input, std::move(voided));
  for (const std::string &warning : watch.takeWarnings())
    printWarning(options.input + ": " + warning);
  return Error::success();
}

static Error runSamples(const RunOptions &options, const Program &program,
                        Outcome &outcome) {
  auto dataset = openDataset(options.input, options.images);
  if (!dataset)
    return dataset.takeError();
  if (const ImageFolder *images = (*dataset)->images()) {
    if (Error error = checkOutputs(outputsOf(options), images->paths()))
      return error;
    outcome.names = images->names;
    llvm::for_each(images->warnings, printWarning);
  } else if (!options.names.empty()) {
    return makeError("--names is for a folder of images, and {0} holds arrays",
                     options.input);
  }
  Expected<Feed> feed =
      Feed::bind(program, **dataset, options.feedback, {options.seed});
  if (!feed)
    return feed.takeError();
  outcome.samples = feed->size();
  std::vector<std::string> warnings;
  if (feed->repeats() > 0)
    warnings.push_back(
        llvm::formatv("{0}: the images do not fill the last batch, so its last "
                      "{1} rows repeat the first images",
                      options.input, feed->repeats()));
  if (Error error = Score::create(options.labels, **dataset, program,
                                  feed->size(), warnings)
                        .moveInto(outcome.score))
    return error;
  llvm::for_each(warnings, printWarning);
  Expected<Emulator> emulator = Emulator::create(program, options.emulator);
  if (!emulator)
    return emulator.takeError();

  if (!options.golden.empty()) {
    Expected<std::vector<HostArray>> first = feed->read(0);
    if (!first)
      return first.takeError();
    if (Error error =
            writeGoldenVectors(program, *emulator, *first, options.golden))
      return error;
  }
  return runFeed(options, program, *feed, *emulator, outcome);
}

static Error report(const RunOptions &options, const Program &program,
                    const Outcome &outcome) {
  Expected<Statistics> statistics = measure(program);
  if (!statistics)
    return statistics.takeError();
  const std::optional<Score> &score = outcome.score;
  if (Error error = writeFile(options.stats, [&](raw_ostream &out) {
        writeJson(*statistics, out,
                  score ? std::optional(score->top1()) : std::nullopt);
      }))
    return error;
  if (Error error = writeFile(options.trace, [&](raw_ostream &out) {
        writeTrace(program, statistics->timeline, out);
      }))
    return error;

  if (Error error = writeFile(options.names, [&](raw_ostream &out) {
        for (const std::string &name : outcome.names)
          out << name << "\n";
      }))
    return error;

  if (outcome.writer)
    if (Error error = outcome.writer->commit())
      return error;

  raw_ostream &out = llvm::any_of(outputsOf(options), isStandardOutput)
                         ? llvm::errs()
                         : llvm::outs();
  if (outcome.samples > 0)
    out << llvm::formatv("samples      {0:N}\n", outcome.samples);
  if (score)
    out << llvm::formatv("top-1        {0:P2} ({1:N} of {2:N})\n",
                         score->top1(), score->hits(), score->size());
  printSummary(*statistics, out);
  return Error::success();
}

Error npu::runProgram(const RunOptions &options) {
  if (Error error = checkOptions(options))
    return error;
  Expected<Program> program = loadProgram(options.program);
  if (!program)
    return program.takeError();
  if (program->timingOnly)
    printWarning(timingOnlyWarning(options.program));
  Outcome outcome;
  if (!options.input.empty())
    if (Error error = runSamples(options, *program, outcome))
      return error;
  return report(options, *program, outcome);
}
