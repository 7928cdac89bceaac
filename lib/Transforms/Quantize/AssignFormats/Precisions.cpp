// Places the point of each format that a group may take, and predicts its
// noise.
#include "AssignFormats/Precisions.h"

#include "AssignFormats/Histogram.h"
#include "AssignFormats/KnownRange.h"
#include "AssignFormats/Lattice.h"
#include "Calibrate/Sensitivity.h"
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
                   const FormatGroup &group, const Histogram &histogram,
                   std::optional<Lattice> lattice);
  std::vector<Precision> precisions() const;

private:
  double noiseOf(const Format &format) const;
  Precision placePoint(Format format) const;
  Precision fixedPrecision(unsigned bits) const;
  std::optional<Precision> rescaledPrecision() const;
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
  /// Of the values seen, and of those that can be.
  Clamp seen, known;
  std::optional<Lattice> lattice;
};
} // namespace

PrecisionChooser::PrecisionChooser(const QuantizeContext &context,
                                   const Profile &profile,
                                   const FormatGroup &group,
                                   const Histogram &histogram,
                                   std::optional<Lattice> lattice)
    : context(context), group(group), peak(histogram.peak()),
      probes(histogram.probes(std::max<size_t>(context.distinct.size(), 1))),
      seen(histogram.range()), known(knownRange(context, group.values[0])),
      lattice(lattice) {
  for (Value value : group.values) {
    TensorProfile tensor =
        isConstant(value) ? TensorProfile::of(tensorOf(value).toFloats(), 1)
                          : profile.tensors.at(value);
    hasNegatives |= tensor.hasNegatives;
    isWhole &= tensor.isWhole;
    Clamp range = knownRange(context, value);
    known = {std::min(known.low, range.low), std::max(known.high, range.high)};
    if (tensor.isWhole && std::isfinite(range.high - range.low)) {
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
       llvm::zip(probes.values, roundTrip(Codec(format), probes.values),
                 probes.weights)) {
    double error = double{probe} - rounded;
    noise += weight * error * error *
             (std::abs(probe) > saturated ? saturationWeight : 1);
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

static bool isPadded(Value value) {
  return llvm::any_of(value.getUsers(), [](Operation *user) {
    auto conv = dyn_cast<ConvOp>(user);
    return conv && llvm::sum_of(conv.getPads()) > 0;
  });
}

/// Eight bits over a range of any size and place.
std::optional<Precision> PrecisionChooser::rescaledPrecision() const {
  auto allows = [&](bool withOffset) {
    return llvm::all_of(group.values, [&](Value value) {
      return allowsRescaling(value, withOffset, [&](Value other) {
        return llvm::is_contained(group.values, other);
      });
    });
  };
  // Beyond these, a gain or its inverse could overflow a scale.
  if (!(0x1p-40F < peak && peak < 0x1p40F) || !allows(false) ||
      context.options.rounding || context.options.timingOnly)
    return std::nullopt;
  bool mayOffset = allows(true), isSigned = hasNegatives && !mayOffset;
  Format format = Format::fixed(8, isSigned, 0);
  FixedPoint fixed(format);
  auto measure = [&](Rescaling rescaling, float rounding) {
    double noise = 0;
    for (auto [probe, weight] : llvm::zip(probes.values, probes.weights)) {
      float stored = rescaling(probe), error = std::abs(probe) * rescaling.gain;
      float excess =
          std::max({fixed.least - stored, stored - fixed.greatest, 0.0F});
      noise += weight * (std::min(error * error, rounding) +
                         saturationWeight * excess * excess);
    }
    return Precision{format, noise / rescaling.gain / rescaling.gain,
                     rescaling};
  };
  auto over = [&](Clamp range) {
    float gain = fixed.greatest / (isSigned ? std::max(-range.low, range.high)
                                            : range.high - range.low);
    // Zero stays exact, since it is the padding, and common.
    return measure({gain, isSigned ? 0 : std::round(-range.low * gain)},
                   1.0F / 12);
  };
  if (isWhole && mayOffset && known.low < 0 && known.high >= 0 &&
      known.high - known.low <= fixed.greatest)
    return Precision{format, 0, Rescaling{1, -known.low}};

  // Each end in turn tries from a quarter to four times what was seen.
  constexpr int stepsPerOctave = 8;
  Clamp range = seen;
  Precision best = over(range);
  for (float Clamp::*end : {&Clamp::high, &Clamp::low, &Clamp::high})
    for (int step = -2 * stepsPerOctave;
         step <= 2 * stepsPerOctave && seen.*end != 0; ++step) {
      Clamp tried = range;
      tried.*end =
          seen.*end * std::exp2(static_cast<float>(step) / stepsPerOctave);
      if (Precision precision = over(tried); precision.noise < best.noise)
        std::tie(best, range) = std::pair(precision, tried);
    }
  if (!lattice || !mayOffset)
    return best;
  // The spare codes go to both ends, and zero may be one of them.
  double below = lattice->first / lattice->step,
         spare = fixed.greatest - static_cast<float>(lattice->steps);
  double offset =
      (below < 0 ? std::round(spare / 2) : std::min(std::round(below), spare)) -
      below;
  bool holdsZero = std::abs(std::remainder(offset, 1)) < 0.01 &&
                   0 <= std::round(offset) && offset <= fixed.greatest;
  if (!holdsZero && llvm::any_of(group.values, isPadded))
    return best;
  Precision exact =
      measure({static_cast<float>(1 / lattice->step),
               static_cast<float>(holdsZero ? std::round(offset) : offset)},
              0);
  // Values that fill all 256 codes have shown that they go no further.
  exact.noise = spare == 0 ? 0 : exact.noise;
  return exact.noise < best.noise ? exact : best;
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
  if (std::optional<Precision> rescaled =
          name.bits == 8 ? rescaledPrecision() : std::nullopt;
      rescaled && rescaled->noise < clearlyLess * all[0].noise)
    all.push_back(*rescaled);
  // Whoever names 8 bits wants the best of them, unless the input would
  // have 16.
  if (!anyWidth && llvm::none_of(group.values, llvm::IsaPred<BlockArgument>))
    return {all.back()};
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

/// Adds a precision to each group whose width the quantizer chooses, and whose
/// products can all take a scale for each row. Its tensors keep 16 bits.
static llvm::Error addRowScales(const QuantizeContext &context,
                                const Interpreter &interpreter,
                                const Profile &profile,
                                MutableArrayRef<FormatGroup> groups) {
  auto candidates =
      llvm::make_filter_range(groups, [&](const FormatGroup &group) {
        return group.requirement && group.precisions.size() > 1 &&
               group.precisions.back().format.isFixed() &&
               group.precisions.back().format.bits == 16 &&
               llvm::all_of(group.values, [](Value value) {
                 return !isReadByProduct(value) || allowsRowScales(value);
               });
      });
  if (candidates.empty() || context.options.rounding ||
      context.options.timingOnly)
    return llvm::Error::success();
  // Large rows may well matter least, which only their own gradients show.
  Profile measured = profile;
  for (TensorProfile &tensor : llvm::make_second_range(measured.tensors))
    llvm::fill(tensor.sensitivity, 0);
  if (llvm::Error error = measureSensitivities(context, interpreter, measured))
    return error;
  for (FormatGroup &group : candidates) {
    std::vector<Precision> &all = group.precisions;
    Precision rows{
        all.back().format, all.back().noise, {}, /*scalesRows=*/true};
    for (Value value : llvm::make_filter_range(group.values, isReadByProduct))
      rows.noise += measured.tensors.at(value).rowNoise;
    if (rows.noise < clearlyLess * all.end()[-2].noise)
      all.insert(all.end() - 1, rows);
  }
  return llvm::Error::success();
}

llvm::Error quantizer::listPrecisions(const QuantizeContext &context,
                                      const Interpreter &interpreter,
                                      ArrayRef<Inputs> held,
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
  if (!context.hasSamples())
    for (auto [value, group] : sources) {
      const TensorProfile &tensor = profile.tensors.at(value);
      Histogram guess;
      guess.add({tensor.peak(), tensor.hasNegatives ? -tensor.peak() : 0}, 1.0);
      histograms[group].addSample(guess);
    }
  llvm::parallelFor(0, groups.size(), [&](size_t n) {
    auto own = llvm::filter_to_vector(
        groups[n].values, [&](Value value) { return sources.contains(value); });
    auto input = own.size() == 1 ? dyn_cast<BlockArgument>(own[0]) : nullptr;
    groups[n].precisions =
        PrecisionChooser(context, profile, groups[n], histograms[n],
                         input && !held.empty()
                             ? findLattice(held, input.getArgNumber())
                             : std::nullopt)
            .precisions();
  });
  return addRowScales(context, interpreter, profile, groups);
}
