// The emulator's threads run the float model too, and results are summed in
// order.
#include "npu/Driver/Comparison.h"

#include "npu/Interpreter/Interpreter.h"
#include "npu/Run/Feed.h"
#include "npu/Run/Score.h"
#include "npu/Support/Error.h"
#include "npu/Support/Progress.h"

#include "llvm/Support/Threading.h"

using namespace npu;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;

static Floats inDeviceOrder(const Port &port, const HostArray &array) {
  Format format = Format::float32();
  return Tensor{{}, format, cantFail(toDevice(port, Codec(format), array))}
      .toFloats();
}

/// Each row's best class, or the integers themselves. Empty for floats with
/// several long axes, which are no classifier's.
static std::vector<double> answersOf(const HostArray &array) {
  std::vector<double> values = array.values<double>(), answers;
  if (!isFloat(array.type))
    return values;
  ArrayRef<int64_t> row =
      ArrayRef(array.shape).drop_front(array.shape.size() > 1 ? 1 : 0);
  int64_t classes = elementCount(row);
  if (classes > 1 && llvm::is_contained(row, classes))
    for (auto first = values.begin(); first != values.end(); first += classes)
      answers.push_back(static_cast<double>(
          std::max_element(first, first + classes) - first));
  return answers;
}

namespace {
/// What both models gave so far.
struct Tally {
  /// For each output of the float model.
  std::vector<Port> ports;
  std::vector<OutputResult> outputs;
  std::vector<std::vector<Difference>> sums;
  Difference answers = {};
  std::optional<Score> score = {}, floatScore = {};

  void add(size_t sample, ArrayRef<HostArray> want, ArrayRef<HostArray> got) {
    for (auto [port, output, own, right, ours] :
         llvm::zip(ports, outputs, sums, want, got))
      output.parts.compare(inDeviceOrder(port, right),
                           inDeviceOrder(port, ours), own);
    if (want.empty())
      return;
    for (auto [right, ours] : llvm::zip(answersOf(want[0]), answersOf(got[0])))
      answers.add(static_cast<float>(right), static_cast<float>(ours));
    if (score) {
      floatScore->add(sample, want[0]);
      score->add(sample, got[0]);
    }
  }

  TestResult finish(size_t samples) {
    TestResult result{samples};
    for (auto [output, own] : llvm::zip(outputs, sums))
      for (auto [number, sum] : llvm::enumerate(own)) {
        Part part = number == 0 ? Part() : output.parts.list[number];
        double db = decibels(std::max(sum.meanSignal(), part.leastSignal),
                             sum.meanNoise());
        if (db < result.db) {
          output.part = part.description;
          std::tie(result.db, result.worst) = std::pair(db, output.subject());
        }
      }
    if (answers.count > 0)
      result.agreement = 1 - answers.disagreement();
    if (score)
      std::tie(result.top1, result.floatTop1) =
          std::pair(score->top1(), floatScore->top1());
    return result;
  }
};
} // namespace

static Error runBoth(const Program &program, const Interpreter &interpreter,
                     const Feed &feed, Watch &watch, Tally &tally) {
  Expected<Emulator> emulator = Emulator::create(program);
  if (!emulator)
    return emulator.takeError();
  // Each is written by one thread, and freed once it has been counted.
  std::vector<std::vector<HostArray>> wanted(feed.size());
  auto source = [&](size_t sample) -> Expected<std::vector<HostArray>> {
    Expected<std::vector<HostArray>> inputs = feed.read(sample);
    if (inputs)
      if (Error error = interpreter.run(*inputs).moveInto(wanted[sample]))
        return within("sample " + llvm::Twine(sample), std::move(error));
    return inputs;
  };
  Progress progress("Testing", feed.size());
  auto sink = [&](size_t sample, const Inference &inference) {
    progress.advance();
    tally.add(sample, std::exchange(wanted[sample], {}), inference.outputs);
    return watch.add(inference);
  };
  if (Error error = emulator->runAll(
          feed.size(), llvm::hardware_concurrency().compute_thread_count(),
          source, sink))
    return error;
  return watch.finish();
}

Expected<TestResult> npu::compare(const Program &program,
                                  mlir::func::FuncOp floatModel,
                                  ArrayRef<OutputResult> outputs,
                                  const TestData &data,
                                  std::vector<std::string> &warnings) {
  Expected<Feed> feed = Feed::bind(program, *data.samples);
  if (!feed)
    return feed.takeError();
  Tally tally{getOutputPorts(floatModel), {}, {}};
  for (auto [index, port] : llvm::enumerate(tally.ports)) {
    OutputResult &output = tally.outputs.emplace_back(port.name);
    if (index < outputs.size())
      output.parts = outputs[index].parts;
  }
  tally.sums.resize(tally.ports.size());
  if (Error error = Score::create(data.labels, *data.samples, program,
                                  feed->size(), warnings)
                        .moveInto(tally.score))
    return error;
  tally.floatScore = tally.score;

  // Void results are what the user asks to see here.
  Watch watch(program);
  watch.allowSaturation(true);
  if (Error error =
          runBoth(program, Interpreter(floatModel, program.target.reducer()),
                  *feed, watch, tally))
    return within(data.samples->origin(), std::move(error));
  for (const std::string &warning : watch.takeWarnings())
    warnings.push_back(data.samples->origin() + ": " + warning);
  return tally.finish(feed->size());
}
