// Picks the samples to fit to, and those to hold out.
#include "Calibrate/SampleUse.h"

#include "npu/Support/Error.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// With fewer samples, a fit would follow their accidents.
static constexpr size_t leastFitted = 8;
/// More samples than this gain a fit little, and all are in memory at once.
static constexpr size_t mostHeld = 256;
static constexpr int64_t heldBytes = int64_t{3} << 29;
/// One sample in five is held out. While that leaves under 8 to measure on, it
/// is one in three.
static size_t heldOutOf(size_t count) {
  return std::max(llvm::divideCeil(count, 5),
                  std::min<size_t>(llvm::divideCeil(count, 3), 8));
}

/// The most elements that are live at once in one inference.
static int64_t peakElements(Block &body) {
  DenseSet<Value> live;
  int64_t elements = 0, peak = 1;
  for (Operation &op : llvm::reverse(body)) {
    for (Value operand : op.getOperands())
      if (!isConstant(operand) && live.insert(operand).second)
        elements += sizeOf(operand);
    peak = std::max(peak, elements);
    for (Value result : op.getResults())
      if (live.erase(result))
        elements -= sizeOf(result);
  }
  return peak;
}

/// One input's largest magnitude in each distinct sample.
using Peaks = std::vector<float>;

/// A repeat of a fitted sample would pass for a held-out one.
static llvm::Error findDistinct(QuantizeContext &context,
                                MutableArrayRef<Peaks> peaks) {
  std::set<SmallVector<uint64_t>> seen;
  for (size_t sample : llvm::seq(context.samples().size())) {
    llvm::Expected<std::vector<HostArray>> arrays =
        context.samples().read(sample);
    if (!arrays)
      return arrays.takeError();
    SmallVector<uint64_t> hashes;
    for (const HostArray &array : *arrays)
      hashes.push_back(llvm::xxh3_64bits(array.bytes));
    if (!seen.insert(hashes).second)
      continue;
    context.distinct.push_back(sample);
    for (auto [own, array] : llvm::zip(peaks, *arrays))
      own.push_back(peakOf(array.values<float>()));
  }
  return llvm::Error::success();
}

static llvm::Error findOutliers(QuantizeContext &context, const Port &port,
                                const Peaks &peaks) {
  // Past the second ratio, even 16 bits would leave the others too few.
  constexpr float outlierRatio = 10, mostRatio = 1000;
  if (peaks.size() < leastFitted)
    return llvm::Error::success();
  Peaks sorted = peaks;
  llvm::sort(sorted, std::greater());
  float usual = sorted[llvm::divideCeil(sorted.size(), 10)];
  // An input that is mostly zeros, such as a mask, has no usual size.
  if (usual == 0)
    return llvm::Error::success();
  for (auto [sample, peak] : llvm::zip(context.distinct, peaks))
    if (peak > outlierRatio * usual &&
        !llvm::is_contained(context.outliers, sample))
      context.outliers.push_back(sample);
  if (sorted[0] <= mostRatio * usual)
    return llvm::Error::success();
  return makeError("{0}: input '{1}', sample {2}: it reaches {3}, where most "
                   "samples stay within {4}, and one format cannot serve both; "
                   "remove or repair the sample, or add more like it",
                   context.samples().origin(), port.name,
                   context.distinct[llvm::max_element(peaks) - peaks.begin()],
                   llvm::format("%.3g", sorted[0]),
                   llvm::format("%.3g", usual));
}

static llvm::Error checkInput(QuantizeContext &context, const Port &port,
                              const Peaks &peaks) {
  // Integers may be indices or flags, whose sizes mean nothing.
  if (!isFloat(port.type) || context.options.timingOnly)
    return llvm::Error::success();
  if (peakOf(peaks) == 0)
    emitWarning(context.location()) << llvm::formatv(
        "input '{0}' is zeros in every calibration sample, so a run will "
        "refuse "
        "other values that reach a layer; if it will have any, calibrate on "
        "them",
        port.name);
  return findOutliers(context, port, peaks);
}

static void holdOut(QuantizeContext &context) {
  // A fit holds the float and the quantized tensors of each sample.
  size_t room = heldBytes / (2 * sizeof(Word) * peakElements(context.body()));
  std::vector<size_t> usual = context.distinct;
  // Each of many inputs may have other outliers.
  if (context.outliers.size() == usual.size())
    context.outliers.clear();
  llvm::erase_if(usual, [&](size_t sample) {
    return llvm::is_contained(context.outliers, sample);
  });
  std::vector<size_t> held =
      spread(usual, std::clamp(room, leastFitted, mostHeld));
  if (held.size() < leastFitted || context.options.rounding ||
      context.options.timingOnly) {
    context.measured = held;
    return;
  }
  context.measured = spread(held, heldOutOf(held.size()));
  std::ranges::set_difference(held, context.measured,
                              std::back_inserter(context.fitted));
}

llvm::Error quantizer::divideSamples(QuantizeContext &context) {
  std::vector<Port> ports = getInputPorts(context.model);
  std::vector<Peaks> peaks(ports.size());
  if (llvm::Error error = findDistinct(context, peaks))
    return error;
  for (auto [argument, port, own] :
       llvm::zip(context.body().getArguments(), ports, peaks))
    if (!stateOf(argument) || hasRole(stateOf(argument), StateRole::Carried))
      if (llvm::Error error = checkInput(context, port, own))
        return error;
  holdOut(context);
  return llvm::Error::success();
}
