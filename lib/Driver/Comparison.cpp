// The emulator's threads run the float model too, and results are summed in
// order.
#include "npu/Driver/Comparison.h"

#include "npu/Accuracy/Logits.h"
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
  /// Of the first output, if it is judged as logits.
  std::optional<std::vector<RowComparison>> logits = {};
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
    if (logits)
      compareRows(want[0].values<float>(), got[0].values<float>(),
                  want[0].shape.back(), *logits);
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
    if (logits)
      std::tie(result.agreement, result.divergence) =
          std::pair(agreementOf(*logits), meanDivergence(*logits));
    if (score)
      std::tie(result.top1, result.floatTop1) =
          std::pair(score->top1(), floatScore->top1());
    return result;
  }
};

/// The float entry points, run as a Session runs the binary's.
class FloatSession {
public:
  FloatSession(mlir::ModuleOp source, const Session &session, size_t first)
      : modules(entriesOf(source)), session(session) {
    enter(first);
  }

  std::vector<Port> outputPorts() const { return getOutputPorts(model); }
  void reset() {
    states.clear();
    held = 0;
  }

  /// Several threads may call it, if there is no state.
  Expected<std::vector<HostArray>> run(std::vector<HostArray> inputs) {
    if (!session.hasState())
      return interpreter->run(inputs);
    auto calls = session.dispatcher.split(std::move(inputs), held);
    if (!calls)
      return calls.takeError();
    std::vector<std::vector<HostArray>> pieces;
    for (auto &[entry, arrays] : *calls) {
      enter(entry);
      // Lasting regions are the last ports on both sides, in one order.
      std::vector<Port> ports = getInputPorts(model);
      for (const Port &port :
           llvm::drop_begin(ports, arrays.size() + states.size()))
        states.push_back(HostArray::zeros(port.type, port.shape));
      llvm::append_range(arrays, states);
      std::vector<HostArray> &outputs = pieces.emplace_back();
      if (Error error = interpreter->run(arrays).moveInto(outputs))
        return error;
      std::move(outputs.end() - std::ssize(states), outputs.end(),
                states.begin());
      outputs.resize(outputs.size() - states.size());
      held += session.dispatcher.tokensOf(entry);
    }
    return session.dispatcher.join(std::move(pieces));
  }

private:
  /// Each interpreter has a copy of the weights, so only one is kept.
  void enter(size_t entry) {
    if (mlir::func::FuncOp next = *getModel(modules[entry]); next != model)
      interpreter.emplace(model = next, session.binary[0].target.reducer());
  }

  llvm::SmallVector<mlir::ModuleOp> modules;
  const Session &session;
  mlir::func::FuncOp model;
  std::optional<Interpreter> interpreter;
  std::vector<HostArray> states;
  int64_t held = 0;
};
} // namespace

static Error runBoth(Session &session, FloatSession &reference, Feed &feed,
                     Watch &watch, Tally &tally) {
  bool hasCache = session.binary[0].entry.cache.has_value();
  if (hasCache)
    feed.resetEvery(1);
  // Each is written by one thread, and freed once it has been counted.
  std::vector<std::vector<HostArray>> wanted(feed.size());
  auto runInFloat = [&](size_t sample, ArrayRef<HostArray> inputs) -> Error {
    if (hasCache)
      reference.reset();
    return reference.run(inputs).moveInto(wanted[sample]);
  };
  Progress progress("Testing", feed.size());
  auto sink = [&](size_t sample, const Inference &inference) -> Error {
    progress.advance();
    tally.add(sample, std::exchange(wanted[sample], {}), inference.outputs);
    return Error::success();
  };
  if (Error error =
          feed.run(llvm::hardware_concurrency().compute_thread_count(), watch,
                   sink, runInFloat))
    return error;
  return watch.finish();
}

Expected<TestResult> npu::compare(ArrayRef<Program> binary,
                                  mlir::ModuleOp source,
                                  ArrayRef<OutputResult> outputs,
                                  const TestData &data,
                                  std::vector<std::string> &warnings) {
  Session session(binary);
  Expected<Feed> feed = Feed::bind(session, *data.samples);
  if (!feed)
    return feed.takeError();
  FloatSession reference(source, session, feed->firstEntry());
  Tally tally{reference.outputPorts(), {}, {}};
  tally.ports.resize(tally.ports.size() - binary[0].lasting.size());
  for (auto [port, given] : llvm::zip(tally.ports, feed->outputs())) {
    port.shape = given.shape;
    OutputResult &output = tally.outputs.emplace_back(port.name);
    const auto *judged =
        std::ranges::find(outputs, port.name, &OutputResult::name);
    // Parts lie at indices, and so hold for the shape that they were found in.
    if (judged != outputs.end() && judged->shape == port.shape)
      output.parts = judged->parts;
    if (judged != outputs.end() && judged->divergence &&
        tally.outputs.size() == 1)
      tally.logits.emplace();
  }
  tally.sums.resize(tally.ports.size());
  if (Error error = Score::create(data.labels, *data.samples, feed->outputs(),
                                  feed->size(), warnings)
                        .moveInto(tally.score))
    return error;
  tally.floatScore = tally.score;

  // Void results are what the user asks to see here.
  Watch watch(binary);
  watch.allowSaturation(true);
  if (Error error = runBoth(session, reference, *feed, watch, tally))
    return within(data.samples->origin(), std::move(error));
  for (const std::string &warning : watch.takeWarnings())
    warnings.push_back(data.samples->origin() + ": " + warning);
  return tally.finish(feed->size());
}
