// Places the point of each format that a group may take, and predicts its
// noise.
#include "AssignFormats/Precisions.h"

#include "AssignFormats/Histogram.h"
#include "AssignFormats/KnownRange.h"
#include "Common/Overflow.h"
#include "Common/PowerFormats.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Saturation strikes the strongest features, and all in one direction.
static constexpr double saturationWeight = 2;

namespace {
/// Chooses among the formats for one group.
class PrecisionChooser {
public:
  PrecisionChooser(const QuantizeContext &context, const Profile &profile,
                   const FormatGroup &group, const Histogram &histogram);
  std::vector<Precision> precisions() const;

private:
  double noiseOf(const Format &format) const;
  Precision placePoint(Format format) const;
  Precision fixedPrecision(unsigned bits) const;
  Precision powerPrecision(const FormatName &name, unsigned terms) const;

  const QuantizeContext &context;
  const FormatGroup &group;
  float peak = 0;
  /// The peak of the constants, whose unseen rows must not saturate.
  float constantPeak = 0;
  /// The most that whole numbers may reach, where that is known; or else 0.
  float wholePeak = 0;
  bool hasNegatives = false, isWhole = true;
  double integerLimit = INFINITY;
  Probes probes;
};
} // namespace

PrecisionChooser::PrecisionChooser(const QuantizeContext &context,
                                   const Profile &profile,
                                   const FormatGroup &group,
                                   const Histogram &histogram)
    : context(context), group(group), peak(histogram.peak()),
      probes(histogram.probes(context.distinct.size())) {
  for (Value value : group.values) {
    TensorProfile tensor =
        isConstant(value) ? TensorProfile::of(tensorOf(value).toFloats(), 1)
                          : profile.tensors.at(value);
    hasNegatives |= tensor.hasNegatives;
    isWhole &= tensor.isWhole;
    if (Clamp range = knownRange(context, value);
        tensor.isWhole && std::isfinite(range.high - range.low)) {
      wholePeak = std::max({wholePeak, -range.low, range.high});
      hasNegatives |= range.low < 0;
    }
    if (isConstant(value))
      constantPeak = std::max(constantPeak, tensor.peak());
    for (OpOperand &use : value.getUses())
      if (auto product = dyn_cast<ProductOpInterface>(use.getOwner())) {
        OperandLimits limits = operandLimits(context, product);
        integerLimit = std::min(integerLimit, use.getOperandNumber() == 0
                                                  ? limits.input
                                                  : limits.weights);
      }
  }
  peak = std::max(peak, constantPeak);
}

double PrecisionChooser::noiseOf(const Format &format) const {
  // Up to half as much again, the top is the nearest power anyway.
  float saturated = topOf(format) * (format.isPower() ? 1.5F : 1);
  double noise = 0;
  for (auto [probe, rounded, weight] :
       llvm::zip(probes.magnitudes, roundTrip(Codec(format), probes.magnitudes),
                 probes.weights)) {
    double error = double{probe} - rounded;
    noise +=
        weight * error * error * (probe > saturated ? saturationWeight : 1);
  }
  return noise;
}

Precision PrecisionChooser::placePoint(Format format) const {
  auto at = [&](int point) {
    format.point = std::clamp(point, minPoint, maxPoint);
    return Precision{format, noiseOf(format)};
  };
  // The last point at which a magnitude does not saturate.
  auto covering = [top = double{topOf(format)},
                   point = format.point](float magnitude) {
    return point + std::ilogb(top / (magnitude > 0 ? magnitude : 1));
  };
  int tight = covering(peak);
  if (context.options.rounding && format.isPower())
    return at(tight);
  // Sixteen bits have precision to spare, and 8 may do better by saturating.
  constexpr int mostHeadroom = 4, mostSaturation = 3;
  bool isWide = format.isFixed() && format.bits == 16;
  int first = tight - mostHeadroom;
  int last = isWide ? tight - 1 : tight + mostSaturation;
  if (constantPeak > 0 && format.isFixed())
    last = std::min(last, covering(constantPeak));
  // Whole numbers are exact if all that they may reach fits.
  int exactPoint =
      wholePeak > 0 ? covering(wholePeak - (format.isSigned ? 1 : 0)) : tight;
  bool isWholeFixed = isWhole && peak > 0 && format.isFixed() && tight >= 0;
  bool isExact = isWholeFixed && exactPoint >= 0;
  if (isWholeFixed) {
    first = std::max(std::min(first, exactPoint), 0);
    last = std::clamp(last, 0, std::clamp(exactPoint, 0, tight));
  }
  Precision best = at(first);
  for (int point = first + 1; point <= last; ++point)
    if (Precision precision = at(point); precision.noise < best.noise)
      best = precision;
  // New data may be several times as large, so 16 bits keep all the
  // headroom that costs next to nothing.
  constexpr double negligible = 1e-3;
  if (isWide)
    for (int point = best.format.point - 1; point >= first; --point)
      if (Precision precision = at(point); precision.noise < negligible)
        best = precision;
  if (isExact)
    best.noise = 0;
  return best;
}

Precision PrecisionChooser::fixedPrecision(unsigned bits) const {
  // A sign guards against negatives yet unseen. It costs 16 bits little, and a
  // tensor that was only ever zeros nothing.
  bool isSigned = hasNegatives || peak == 0 ||
                  (bits == 16 && !(isWhole && peak > INT16_MAX));
  return placePoint(Format::fixed(bits, isSigned, 0));
}

Precision PrecisionChooser::powerPrecision(const FormatName &name,
                                           unsigned terms) const {
  std::optional<Precision> best;
  for (const Shifts &shifts : shiftsFor(terms)) {
    Precision precision = placePoint(
        narrowed(unitFormat(context, name, terms, shifts), integerLimit));
    if (!best || precision.noise < clearlyLess * best->noise)
      best = precision;
  }
  return *best;
}

std::vector<Precision> PrecisionChooser::precisions() const {
  if (!group.requirement) {
    // The last precision is float32.
    if (!context.allowsEightBits())
      return {fixedPrecision(16), Precision()};
    return {fixedPrecision(8), fixedPrecision(16), Precision()};
  }
  const auto &[name, anyWidth, terms] = *group.requirement;
  std::vector<Precision> all;
  if (name.kind == FormatKind::Power) {
    for (unsigned count = terms.value_or(1); count <= terms.value_or(maxTerms);
         ++count)
      all.push_back(powerPrecision(name, count));
    return all;
  }
  all.push_back(fixedPrecision(name.bits));
  if (anyWidth && integerLimit > INT16_MAX)
    all.push_back(fixedPrecision(16));
  return all;
}

/// Whether rounding happens at a tensor, as against before it.
static bool isSource(Value value, const FormatGroup &group) {
  Operation *op = value.getDefiningOp();
  if (isMovement(op))
    return isa<PadOp>(op) || llvm::any_of(movedOperands(op), isConstant);
  auto pool = dyn_cast_if_present<PoolOp>(op);
  return !pool || !llvm::is_contained(group.values, pool.getInput());
}

llvm::Error quantizer::listPrecisions(const QuantizeContext &context,
                                      const Interpreter &interpreter,
                                      const Profile &profile,
                                      MutableArrayRef<FormatGroup> groups) {
  DenseMap<Value, size_t> sources;
  for (auto [index, group] : llvm::enumerate(groups))
    for (Value value : group.values)
      if (isSource(value, group))
        sources[value] = index;

  std::vector<Histogram> histograms(groups.size());
  auto measure = [&](size_t, Inputs inputs) {
    std::vector<Histogram> sample(groups.size());
    observe(context, interpreter, std::move(inputs),
            [&](Value value, const Tensor &tensor) {
              if (auto found = sources.find(value); found != sources.end())
                sample[found->second].add(
                    tensor.toFloats(), profile.tensors.at(value).sensitivity);
            });
    return sample;
  };
  auto merge = [&](const std::vector<Histogram> &sample) {
    for (auto [total, part] : llvm::zip(histograms, sample))
      total.addSample(part);
    return llvm::Error::success();
  };
  if (llvm::Error error = context.forEachSample(
          "Placing points", interpreter, context.distinct, measure, merge))
    return error;
  llvm::parallelFor(0, groups.size(), [&](size_t n) {
    groups[n].precisions =
        PrecisionChooser(context, profile, groups[n], histograms[n])
            .precisions();
  });
  return llvm::Error::success();
}
