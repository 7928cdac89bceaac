// All that `npu-run` does, once its flags are read.
#include "npu/Run/Run.h"

#include "npu/Data/NpzWriter.h"
#include "npu/Machine/Statistics.h"
#include "npu/Rtl/Engine.h"
#include "npu/Run/Golden.h"
#include "npu/Run/Score.h"
#include "npu/Run/Trace.h"
#include "npu/Support/Output.h"
#include "npu/Support/Progress.h"
#include "npu/Support/Tool.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace npu;
using llvm::Error;
using llvm::Expected;
using llvm::raw_ostream;

namespace {

/// What running the samples adds to the statistics.
struct Outcome {
  size_t samples = 0;
  std::optional<Score> score;
  RunFigures figures;
  /// The images, in the order in which they ran.
  std::vector<std::string> names;
  /// Committed last, so that a run that fails has not replaced the outputs.
  std::unique_ptr<NpzWriter> writer;
};

} // namespace

static std::vector<std::string> outputsOf(const RunOptions &options) {
  return {options.output, options.names, options.stats, options.trace,
          options.waveform};
}

static Error checkOptions(const RunOptions &options) {
  const std::pair<const char *, bool> needInput[] = {
      {"-o", !options.output.empty()},
      {"--labels", !options.labels.empty()},
      {"--names", !options.names.empty()},
      {"--state", !options.feedback.empty()},
      {"--reset-every", options.resetEvery > 0},
      {"--golden", !options.golden.empty()},
      {"--engine rtl", options.usesRtl}};
  if (!options.waveform.empty() && !options.usesRtl)
    return makeError("--waveform needs --engine rtl");
  for (auto [flag, isGiven] : needInput)
    if (isGiven && options.input.empty())
      return makeError("{0} needs samples to run; name them with --input",
                       flag);
  return checkOutputs(outputsOf(options),
                      {options.program, options.input, options.labels});
}

static Error runFeed(const RunOptions &options, const Session &session,
                     const Feed &feed, Outcome &outcome) {
  std::unique_ptr<NpzWriter> &writer = outcome.writer;
  if (!options.output.empty())
    if (Error error =
            NpzWriter::create(options.output, feed.outputs(), feed.size())
                .moveInto(writer))
      return error;
  std::optional<Progress> progress(std::in_place, "running", feed.size());
  // The waveform is of whichever sample starts first.
  unsigned threads = options.waveform.empty() ? options.threads : 1;
  Watch watch(session.binary);
  watch.allowSaturation(options.allowsSaturation);
  Error error =
      feed.run(threads, watch, [&](size_t sample, const Inference &result) {
        progress->advance();
        outcome.figures.shown = result.entry;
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
  outcome.figures.runs = session.runs();
  if (!feed.isStream())
    outcome.figures.runs[feed.firstEntry()] = std::ssize(feed);
  if (outcome.score)
    outcome.figures.top1 = outcome.score->top1();
  return Error::success();
}

/// Of the first run of an entry point, from a state of zeros.
static Error writeGolden(const RunOptions &options, const Session &session,
                         const Feed &feed) {
  Expected<std::vector<HostArray>> first = feed.read(0);
  if (!first)
    return first.takeError();
  auto calls = session.dispatcher.split(std::move(*first), 0);
  if (!calls)
    return calls.takeError();
  const Program &program = session.binary[calls->front().entry];
  Expected<Emulator> emulator = Emulator::create(program, options.emulator);
  if (!emulator)
    return emulator.takeError();
  return writeGoldenVectors(program, *emulator, calls->front().inputs,
                            options.golden);
}

static Error runSamples(const RunOptions &options, const Binary &binary,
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
  EmulatorOptions emulator = options.emulator;
  rtl::Engine engine(binary, options.waveform);
  if (options.usesRtl)
    if (Error error = engine.attachTo(emulator))
      return within(options.program, std::move(error));
  Session session(binary, emulator);
  Expected<Feed> feed =
      Feed::bind(session, **dataset, options.feedback, {options.seed});
  if (!feed)
    return feed.takeError();
  if (options.resetEvery > 0)
    feed->resetEvery(options.resetEvery);
  outcome.samples = feed->size();
  std::vector<std::string> warnings;
  if (feed->repeats() > 0)
    warnings.push_back(
        llvm::formatv("{0}: the images do not fill the last batch, so its last "
                      "{1} rows repeat the first images",
                      options.input, feed->repeats()));
  for (const LastingRegion &region : binary[0].lasting)
    if (warnings.empty() && (*dataset)->contains(region.name))
      warnings.push_back(llvm::formatv(
          "{0}: '{1}' is not read, since the device keeps that state and "
          "starts it at zeros",
          options.input, region.name));
  if (Error error = Score::create(options.labels, **dataset, feed->outputs(),
                                  feed->size(), warnings)
                        .moveInto(outcome.score))
    return error;
  llvm::for_each(warnings, printWarning);
  if (!options.golden.empty())
    if (Error error = writeGolden(options, session, *feed))
      return error;
  Error error = runFeed(options, session, *feed, outcome);
  outcome.figures.rtlCycles = engine.cycles();
  return error;
}

static Expected<size_t> findEntry(const Binary &binary, llvm::StringRef name) {
  auto names = llvm::map_to_vector(
      binary, [](const Program &program) { return program.entry.name(); });
  if (auto *found = llvm::find(names, name); found != names.end())
    return found - names.begin();
  return makeError(
      "--entry: the program has no entry point '{0}'; it has {1}", name,
      names[0].empty() ? "just one, with no name" : llvm::join(names, " and "));
}

static Error report(const RunOptions &options, const Binary &binary,
                    const Outcome &outcome) {
  Expected<std::vector<Statistics>> statistics = measureAll(binary);
  if (!statistics)
    return statistics.takeError();
  const std::optional<Score> &score = outcome.score;
  size_t shown = outcome.figures.shown;
  if (Error error = writeFile(options.stats, [&](raw_ostream &out) {
        writeJson(*statistics, out, outcome.figures);
      }))
    return error;
  if (Error error = writeFile(options.trace, [&](raw_ostream &out) {
        writeTrace(binary[shown], (*statistics)[shown].timeline, out);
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
  printSummary(*statistics, out, outcome.figures);
  return Error::success();
}

Error npu::runProgram(const RunOptions &options) {
  if (Error error = checkOptions(options))
    return error;
  Expected<Binary> binary = loadBinary(options.program);
  if (!binary)
    return binary.takeError();
  std::optional<size_t> shown;
  if (!options.entry.empty())
    if (Error error = findEntry(*binary, options.entry).moveInto(shown))
      return error;
  if (binary->front().timingOnly)
    printWarning(timingOnlyWarning(options.program));
  Outcome outcome;
  if (!options.input.empty())
    if (Error error = runSamples(options, *binary, outcome))
      return error;
  outcome.figures.shown = shown.value_or(outcome.figures.shown);
  return report(options, *binary, outcome);
}
