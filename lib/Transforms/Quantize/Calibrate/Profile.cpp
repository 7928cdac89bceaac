// Measures ranges, and what the judged tensors are like.
#include "Calibrate/Profile.h"

#include "npu/Interpreter/FloatView.h"
#include "npu/Support/Error.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

TensorProfile TensorProfile::of(ArrayRef<float> values, int64_t channels) {
  TensorProfile profile{std::vector<float>(channels)};
  profile.nonzeros.resize(channels);
  withSimd(bestSimd(), [=, &profile, peaks = profile.peaks.data(),
                        nonzeros = profile.nonzeros.data()] {
    int negative = 0, fraction = 0, infinite = 0;
    for (const float *row = values.begin(); row != values.end();
         row += channels)
      for (int64_t n = 0; n < channels; ++n) {
        float magnitude = std::abs(row[n]);
        peaks[n] = magnitude > peaks[n] ? magnitude : peaks[n];
        nonzeros[n] += float(magnitude > 0);
        negative |= int(row[n] < 0);
        fraction |= int(std::floor(magnitude) != magnitude);
        infinite |= int(!(magnitude < INFINITY));
      }
    profile.hasNegatives = negative != 0;
    profile.isWhole = fraction == 0;
    profile.isFinite = infinite == 0;
  });
  return profile;
}

void TensorProfile::addSample(const TensorProfile &sample) {
  peaks.resize(sample.peaks.size());
  runnersUp.resize(sample.peaks.size());
  for (auto [peak, runnerUp, theirs] :
       llvm::zip(peaks, runnersUp, sample.peaks)) {
    runnerUp = std::max(runnerUp, std::min(peak, theirs));
    peak = std::max(peak, theirs);
  }
  nonzeros.resize(sample.peaks.size());
  for (auto [count, theirs] : llvm::zip(nonzeros, sample.nonzeros))
    count += theirs;
  hasNegatives |= sample.hasNegatives;
  isWhole &= sample.isWhole;
  isFinite &= sample.isFinite;
}

double TensorProfile::coherence(int64_t first, int64_t count) const {
  double ratio =
      llvm::sum_of(ArrayRef(coherentSensitivity).slice(first, count)) /
      llvm::sum_of(ArrayRef(sumSensitivity).slice(first, count));
  // Unrelated gradients give a ratio of 1, give or take chance. Each sample has
  // but one mean window, so a fit that gave them their due would follow chance.
  constexpr double byChance = 1.5, trust = 0.3;
  return ratio > byChance ? trust * (ratio - 1) : 0;
}

ElementwiseOp quantizer::insertCopy(Value source, Origin origin,
                                    Profile &profile) {
  OpBuilder builder(source.getContext());
  builder.setInsertionPointAfterValue(source);
  auto copy = origin.create<ElementwiseOp>(builder, source.getType(),
                                           VectorOp::Copy, source, nullptr);
  TensorProfile same = profile.tensors.at(source);
  profile.tensors[copy] = std::move(same);
  return copy;
}

std::vector<Tensor> quantizer::observe(const QuantizeContext &context,
                                       const Interpreter &interpreter,
                                       Inputs inputs,
                                       Interpreter::Observer observer) {
  for (ProductOpInterface op : context.products())
    for (OpOperand &use : tensorOperands(op))
      if (const Tensor *constant = interpreter.constant(use.get()))
        observer(use.get(), *constant);
  return interpreter.run(std::move(inputs), observer);
}

namespace {
struct SampleRanges {
  size_t sample = 0;
  std::vector<std::pair<Value, TensorProfile>> tensors = {};
  std::vector<std::pair<Value, Tensor>> judged = {};
  /// That of the first requirement which the sample breaks, if any.
  std::string complaint = {};
};
} // namespace

static SampleRanges measureSample(const QuantizeContext &context,
                                  const Interpreter &interpreter,
                                  const llvm::SetVector<Value> &judged,
                                  size_t sample, Inputs inputs) {
  SampleRanges ranges{sample};
  auto observer = [&](Value value, const Tensor &tensor) {
    if (judged.contains(value) && !isConstant(value))
      ranges.judged.emplace_back(value, tensor);
    // An operator that reads a large integer as a float rounds it.
    if (holdsFloats(value) || context.narrowsFloat64())
      ranges.tensors.emplace_back(
          value, TensorProfile::of(FloatView(tensor), channelsOf(value)));
    // Random samples are not expected to be valid ones.
    if (!holdsFloats(value) && ranges.complaint.empty() &&
        !context.options.timingOnly)
      ranges.complaint = toString(checkRequirements(value, tensor));
  };
  observe(context, interpreter, std::move(inputs), observer);
  return ranges;
}

llvm::Expected<Profile>
quantizer::measureProfile(const QuantizeContext &context,
                          const Interpreter &interpreter,
                          ArrayRef<Inputs> inputs) {
  Profile profile;
  profile.criteria = listCriteria(context);
  llvm::SetVector<Value> judged =
      judgedValues(Postprocessing(context.body()), profile.criteria);
  std::vector<size_t> held = context.held();
  DenseMap<Value, std::vector<Tensor>> kept;
  auto measure = [&](size_t sample, Inputs own) {
    return measureSample(context, interpreter, judged, sample, std::move(own));
  };
  auto merge = [&](const SampleRanges &ranges) -> llvm::Error {
    if (!ranges.complaint.empty())
      return makeError("{0}: sample {1}: {2}", context.samples().origin(),
                       ranges.sample, ranges.complaint);
    for (const auto &[value, tensor] : ranges.tensors)
      profile.tensors[value].addSample(tensor);
    if (auto place = llvm::find(held, ranges.sample); place != held.end())
      for (const auto &[value, tensor] : ranges.judged)
        kept.try_emplace(value, held.size())
            .first->second[place - held.begin()] = tensor;
    return llvm::Error::success();
  };
  if (llvm::Error error = context.forEachSample(
          "Measuring ranges", interpreter, context.distinct, measure, merge))
    return error;
  for (auto &[value, tensor] : profile.tensors) {
    tensor.sensitivity.resize(tensor.peaks.size());
    tensor.relativeSensitivity = tensor.powers = tensor.sensitivity;
    if (value.getDefiningOp<ProductOpInterface>())
      tensor.sumSensitivity = tensor.coherentSensitivity = tensor.sensitivity;
  }

  TensorBatch reference(context, interpreter, held.size());
  for (auto &[value, tensors] : kept)
    reference.set(value, std::move(tensors));
  findParts(context, reference, profile.criteria);
  profile.states = findStates(context, inputs, reference);
  return profile;
}
