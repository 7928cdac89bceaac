// Places the point of each format that a group may take, and predicts its
// noise.
#include "Groups.h"

#include "Overflow.h"
#include "Tables.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// A bin is a float's exponent and the top bits of its fraction.
static constexpr unsigned binShift = 20, binCount = 1U << (31 - binShift);
/// Saturation strikes the strongest features, and all in one direction.
static constexpr double saturationWeight = 2;

namespace {
/// The magnitudes of a group in one sample or more, each counted by its
/// channel's sensitivity.
struct Histogram {
  std::vector<double> bins = std::vector<double>(binCount);
  /// The highest of the samples' peaks, highest first.
  SmallVector<float> peaks = {};
  float peak = 0;

  void add(ArrayRef<float> values, ArrayRef<double> sensitivity);
  void addSample(const Histogram &sample);
  double tailScale() const;
};

/// Chooses among the formats for one group.
class Chooser {
public:
  Chooser(const Job &job, const Profile &profile, const Group &group,
          const Histogram &histogram);
  std::vector<Level> levels() const;

private:
  void addProbes(const Histogram &histogram, float growth, double share);
  double noiseOf(const Format &format) const;
  Level placePoint(Format format) const;
  Level fixedLevel(unsigned bits) const;
  Level powerLevel(const FormatName &name, unsigned terms) const;

  const Job &job;
  const Group &group;
  float peak = 0;
  /// The peak of the constants, whose unseen rows must not saturate.
  float constantPeak = 0;
  bool hasNegatives = false, isWhole = true;
  double integerLimit = INFINITY;
  /// Magnitudes that stand for the histogram, and their weights.
  std::vector<float> probes;
  std::vector<double> weights;
};
} // namespace

void Histogram::add(ArrayRef<float> values, ArrayRef<double> sensitivity) {
  // The floor keeps in range what the samples' gradients happened to miss.
  size_t channels = sensitivity.size();
  double floor =
      1e-30 + 0.03 * llvm::sum_of(sensitivity) / static_cast<double>(channels);
  double share =
      static_cast<double>(channels) / static_cast<double>(values.size());
  for (const float *row = values.begin(); row != values.end(); row += channels)
    for (size_t n = 0; n < channels; ++n) {
      float magnitude = std::isfinite(row[n]) ? std::abs(row[n]) : 0;
      peak = std::max(peak, magnitude);
      // Zeros are many, and would all wait for one bin.
      uint32_t bin = llvm::bit_cast<uint32_t>(magnitude) >> binShift;
      bins[bin == 0 ? n % 8 : bin] += share * (sensitivity[n] + floor);
    }
}

void Histogram::addSample(const Histogram &sample) {
  if (sample.peak == 0)
    return;
  for (auto [bin, theirs] : llvm::zip(bins, sample.bins))
    bin += theirs;
  peak = std::max(peak, sample.peak);
  constexpr size_t kept = 9;
  peaks.insert(llvm::upper_bound(peaks, sample.peak, std::greater()),
               sample.peak);
  peaks.truncate(std::min(peaks.size(), kept));
}

/// The logarithm by which a peak typically passes the next (Hill's estimator).
double Histogram::tailScale() const {
  double sum = 0;
  for (float each : peaks)
    sum += std::log(each / peaks.back());
  // The constant is a guess, for where the samples are too few to tell.
  auto count = static_cast<double>(peaks.size());
  return std::min((sum + 0.3 / count) / count, 0.4);
}

Chooser::Chooser(const Job &job, const Profile &profile, const Group &group,
                 const Histogram &histogram)
    : job(job), group(group), peak(histogram.peak) {
  for (Value value : group.values) {
    TensorProfile tensor =
        isConstant(value) ? TensorProfile::of(tensorOf(value).toFloats(), 1)
                          : profile.tensors.at(value);
    hasNegatives |= tensor.hasNegatives;
    isWhole &= tensor.isWhole;
    if (isConstant(value))
      constantPeak = std::max(constantPeak, tensor.peak());
    for (OpOperand &use : value.getUses())
      if (auto product = dyn_cast<ProductOpInterface>(use.getOwner())) {
        OperandLimits limits = operandLimits(job, product);
        integerLimit = std::min(integerLimit, use.getOperandNumber() == 0
                                                  ? limits.input
                                                  : limits.weights);
      }
  }
  peak = std::max(peak, constantPeak);
  if (histogram.peaks.empty())
    return;
  // A new sample may pass the peak. Ever larger and rarer copies of the
  // histogram stand for such samples.
  double share = 1 / static_cast<double>(job.samples.size());
  for (int step = 0; step <= 4; ++step)
    addProbes(histogram,
              static_cast<float>(std::exp(step * histogram.tailScale())),
              share * std::exp(-1.5 * step));
}

void Chooser::addProbes(const Histogram &histogram, float growth,
                        double share) {
  constexpr int perBin = 4;
  constexpr uint32_t firstNormalBin = 8, goldenRatio = 0x9e3779b9;
  for (uint32_t bin = firstNormalBin; bin < binCount; ++bin)
    for (int n = 0; n < perBin && histogram.bins[bin] > 0; ++n) {
      uint32_t within = static_cast<uint32_t>(probes.size() + 1) * goldenRatio;
      auto value =
          llvm::bit_cast<float>(bin << binShift | within >> (32 - binShift));
      probes.push_back(std::min(value, histogram.peak) * growth);
      weights.push_back(histogram.bins[bin] * share / perBin);
    }
}

double Chooser::noiseOf(const Format &format) const {
  float saturated = topOf(format) * (format.isPower() ? 1.5F : 1);
  double noise = 0;
  for (auto [probe, rounded, weight] :
       llvm::zip(probes, roundTrip(Codec(format), probes), weights)) {
    double error = double{probe} - rounded;
    noise +=
        weight * error * error * (probe > saturated ? saturationWeight : 1);
  }
  return noise;
}

Level Chooser::placePoint(Format format) const {
  auto at = [&](int point) {
    format.point = std::clamp(point, minPoint, maxPoint);
    return Level{format, noiseOf(format)};
  };
  // The last point at which a magnitude does not saturate.
  auto covering = [top = double{topOf(format)},
                   point = format.point](float magnitude) {
    return point + std::ilogb(top / (magnitude > 0 ? magnitude : 1));
  };
  int tight = covering(peak);
  if (job.options.rounding && format.isPower())
    return at(tight);
  // Sixteen bits have precision to spare, and 8 may do better by saturating.
  int last = format.isFixed() && format.bits == 16 ? tight - 1 : tight + 3;
  if (constantPeak > 0 && format.isFixed())
    last = std::min(last, covering(constantPeak));
  int first = tight - 4;
  bool isExact = isWhole && peak > 0 && format.isFixed() && tight >= 0;
  if (isExact) {
    first = std::max(first, 0);
    last = std::clamp(last, 0, tight);
  }
  Level best = at(first);
  for (int point = first + 1; point <= last; ++point)
    if (Level level = at(point); level.noise < best.noise)
      best = level;
  // Few samples may miss a peak several times theirs, so 16 bits keep up to
  // four for it while that costs next to nothing.
  constexpr double negligible = 1e-3;
  constexpr size_t fewSamples = 32;
  if (format.isFixed() && format.bits == 16 && job.samples.size() < fewSamples)
    for (int point = best.format.point - 1; point >= first; --point)
      if (Level level = at(point); level.noise < negligible)
        best = level;
  if (isExact)
    best.noise = 0;
  return best;
}

Level Chooser::fixedLevel(unsigned bits) const {
  // A sign costs 16 bits little, and guards against negatives yet unseen.
  bool isSigned =
      hasNegatives || (bits == 16 && !(isWhole && peak > INT16_MAX));
  return placePoint(Format::fixed(bits, isSigned, 0));
}

Level Chooser::powerLevel(const FormatName &name, unsigned terms) const {
  std::optional<Level> best;
  for (const Shifts &shifts : shiftsFor(terms)) {
    Level level = placePoint(
        narrowed(unitFormat(job, name, terms, shifts), integerLimit));
    if (!best || level.noise < clearlyLess * best->noise)
      best = level;
  }
  return *best;
}

std::vector<Level> Chooser::levels() const {
  if (!group.requirement) {
    std::optional<FormatName> named = job.options.formats.activations;
    if (named && *named != FormatName{FormatKind::Fixed, 8})
      return {fixedLevel(16), Level()};
    return {fixedLevel(8), fixedLevel(16), Level()};
  }
  const auto &[name, anyWidth, terms] = *group.requirement;
  std::vector<Level> all;
  if (name.kind == FormatKind::Power) {
    for (unsigned count = terms.value_or(1); count <= terms.value_or(maxTerms);
         ++count)
      all.push_back(powerLevel(name, count));
    return all;
  }
  all.push_back(fixedLevel(name.bits));
  if (anyWidth && integerLimit > INT16_MAX)
    all.push_back(fixedLevel(16));
  return all;
}

/// Whether rounding happens at a tensor, as against before it.
static bool isSource(Value value, const Group &group) {
  Operation *op = value.getDefiningOp();
  if (isMovement(op))
    return isa<PadOp>(op) || llvm::any_of(movedOperands(op), isConstant);
  auto pool = dyn_cast_if_present<PoolOp>(op);
  return !pool || !llvm::is_contained(group.values, pool.getInput());
}

llvm::Error quantizer::chooseLevels(const Job &job,
                                    const Interpreter &interpreter,
                                    const Profile &profile,
                                    MutableArrayRef<Group> groups) {
  DenseMap<Value, size_t> sources;
  for (auto [index, group] : llvm::enumerate(groups))
    for (Value value : group.values)
      if (isSource(value, group))
        sources[value] = index;

  std::vector<Histogram> histograms(groups.size());
  auto measure = [&](size_t, Inputs inputs) {
    std::vector<Histogram> sample(groups.size());
    observeFloats(job, interpreter, std::move(inputs),
                  [&](Value value, const std::vector<float> &values) {
                    if (auto found = sources.find(value);
                        found != sources.end())
                      sample[found->second].add(
                          values, profile.tensors.at(value).sensitivity);
                  });
    return sample;
  };
  auto merge = [&](const std::vector<Histogram> &sample) {
    for (auto [total, part] : llvm::zip(histograms, sample))
      total.addSample(part);
  };
  if (llvm::Error error = job.forEachSample(
          "Placing points", interpreter,
          llvm::to_vector(llvm::seq(job.samples.size())), measure, merge))
    return error;
  llvm::parallelFor(0, groups.size(), [&](size_t n) {
    groups[n].levels = Chooser(job, profile, groups[n], histograms[n]).levels();
  });
  return llvm::Error::success();
}
