// How far some values are from the right ones.
#pragma once

#include <cmath>

namespace npu {

inline double decibels(double signal, double noise) {
  return noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
}
/// The ratio of two powers that are so many decibels apart.
inline double powerRatio(double db) { return std::pow(10, db / 10); }

/// Sums over pairs of a right value and an approximation of it.
struct Difference {
  /// The squares of the finite right values, and of the errors.
  double signal = 0, noise = 0;
  /// The pairs that are not equal, and all pairs.
  double unequal = 0, count = 0;

  /// Infinities and NaNs must be the same ones in the same places.
  void add(float want, float got) {
    bool same = want == got || (std::isnan(want) && std::isnan(got));
    double error = same ? 0 : double{want} - got;
    noise += std::isnan(error) ? INFINITY : error * error;
    signal += std::isfinite(want) ? double{want} * want : 0;
    unequal += same ? 0 : 1;
    ++count;
  }

  double db() const { return decibels(signal, noise); }
  /// For one pair, on average.
  double meanSignal() const { return count > 0 ? signal / count : 0; }
  double meanNoise() const { return count > 0 ? noise / count : 0; }
  double disagreement() const { return count > 0 ? unequal / count : 0; }
};

} // namespace npu
