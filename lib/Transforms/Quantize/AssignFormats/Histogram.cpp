// Counts magnitudes in logarithmic bins, and extrapolates their tail.
#include "AssignFormats/Histogram.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// A bin is a float's exponent and the top bits of its fraction.
static constexpr unsigned binShift = 20, binCount = 1U << (31 - binShift);
/// The bins below hold zeros and subnormal numbers, which are not looked at.
static constexpr uint32_t firstNormalBin = 1U << (23 - binShift);

void Histogram::add(ArrayRef<float> values, ArrayRef<double> sensitivity) {
  // A floor keeps in range what the samples' gradients happened to miss.
  constexpr double shareOfMean = 0.03;
  size_t channels = sensitivity.size();
  double floor = 1e-30 + shareOfMean * llvm::sum_of(sensitivity) /
                             static_cast<double>(channels);
  double share =
      static_cast<double>(channels) / static_cast<double>(values.size());
  for (Side &side : sides)
    side.bins.resize(binCount);
  for (const float *row = values.begin(); row != values.end(); row += channels)
    for (size_t n = 0; n < channels; ++n) {
      float magnitude = std::isfinite(row[n]) ? std::abs(row[n]) : 0;
      Side &side = sides[std::signbit(row[n]) ? 1 : 0];
      side.highest = std::max(side.highest, magnitude);
      // Zeros are many, and would all wait for one bin.
      uint32_t bin = llvm::bit_cast<uint32_t>(magnitude) >> binShift;
      side.bins[bin == 0 ? n % firstNormalBin : bin] +=
          share * (sensitivity[n] + floor);
    }
}

void Histogram::addSample(const Histogram &sample) {
  for (auto [side, theirs] : llvm::zip(sides, sample.sides))
    side.addSample(theirs);
}

void Histogram::Side::addSample(const Side &sample) {
  if (sample.highest == 0)
    return;
  bins.resize(binCount);
  for (auto [bin, theirs] : llvm::zip(bins, sample.bins))
    bin += theirs;
  highest = std::max(highest, sample.highest);
  // Lower peaks belong to the bulk, and say nothing of the tail.
  constexpr size_t kept = 9;
  peaks.insert(llvm::upper_bound(peaks, sample.highest, std::greater()),
               sample.highest);
  peaks.truncate(std::min(peaks.size(), kept));
}

/// The logarithm by which a peak typically passes the next (Hill's estimator).
double Histogram::Side::tailScale() const {
  // The guess is for where the samples are too few to tell.
  constexpr double guess = 0.3, most = 0.4;
  double sum = 0;
  for (float each : peaks)
    sum += std::log(each / peaks.back());
  auto count = static_cast<double>(peaks.size());
  return std::min((sum + guess / count) / count, most);
}

/// Ever larger and rarer copies of the histogram stand for the samples that
/// pass its peak.
void Histogram::Side::addProbes(size_t samples, float sign, Probes &all) const {
  // The fifth copy is 400 times as rare as the first. Several probes in a bin
  // even out their rounding errors.
  constexpr int copies = 5, perBin = 4;
  // Each copy is larger by the tail's scale, and rarer by this, in logarithms.
  constexpr double rarity = 1.5;
  for (int copy = 0; copy < copies && !peaks.empty(); ++copy) {
    auto growth = static_cast<float>(std::exp(copy * tailScale()));
    double share = 1 / static_cast<double>(samples) * std::exp(-rarity * copy);
    for (uint32_t bin = firstNormalBin; bin < binCount; ++bin)
      for (int n = 0; n < perBin && bins[bin] > 0; ++n) {
        uint32_t within = scattered(all.weights.size() + 1) >> (32 - binShift);
        auto value = llvm::bit_cast<float>(bin << binShift | within);
        all.values.push_back(sign * std::min(value, highest) * growth);
        all.weights.push_back(bins[bin] * share / perBin);
      }
  }
}

Probes Histogram::probes(size_t samples) const {
  Probes all;
  sides[0].addProbes(samples, 1, all);
  sides[1].addProbes(samples, -1, all);
  return all;
}
