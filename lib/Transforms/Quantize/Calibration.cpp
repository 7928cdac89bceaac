// Picks the samples to fit to, and those to hold out.
#include "Calibration.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// With fewer samples, a fit would follow their accidents.
static constexpr size_t leastFitted = 8;
/// More samples than this gain a fit little, and all are in memory at once.
static constexpr size_t mostHeld = 256;
static constexpr int64_t heldBytes = int64_t{3} << 29;
/// One sample in this many is held out.
static constexpr size_t holdOutPeriod = 5;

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

void quantizer::divideSamples(Job &job) {
  // A fit holds the float and the quantized tensors of each sample.
  size_t room = heldBytes / (2 * sizeof(Word) * peakElements(job.body()));
  std::vector<size_t> held =
      spread(llvm::to_vector(llvm::seq(job.samples.size())),
             std::clamp(room, leastFitted, mostHeld));
  if (held.size() < leastFitted || job.options.rounding ||
      job.options.timingOnly) {
    job.measured = held;
    return;
  }
  job.measured = spread(held, llvm::divideCeil(held.size(), holdOutPeriod));
  std::ranges::set_difference(held, job.measured,
                              std::back_inserter(job.fitted));
}
