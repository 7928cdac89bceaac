// Tries widths and places for the segments, and keeps the best.
#include "AssignFormats/Segments.h"

#include <cfloat>

using namespace npu;
using namespace npu::quantizer;
using llvm::ArrayRef;

static constexpr int segments = PiecewiseLinear::segments;
/// Far enough out that a function is its asymptote, and near enough that a cube
/// does not overflow.
static constexpr int farExponent = 40;

static float startOf(const PiecewiseLinear &table, float segment) {
  return std::ldexp(static_cast<float>(table.first) + segment, -table.point);
}

static PiecewiseLinear fitAt(ScalarFunction function, int point, int first) {
  PiecewiseLinear table{static_cast<int16_t>(point),
                        static_cast<int16_t>(first)};
  // A line through these two places of a segment has nearly the least squared
  // error. They have few bits, so that a straight piece comes out exact.
  std::vector<float> x;
  for (int segment = 0; segment < segments; ++segment)
    for (float place : {7.0F / 32, 25.0F / 32})
      x.push_back(startOf(table, static_cast<float>(segment) + place));
  // The end segments are the asymptotes. Their intercepts come from nearer in,
  // where floats are fine enough.
  float far = std::ldexp(1.0F, farExponent);
  std::tie(x[0], x[1], x.end()[-2], x.back()) =
      std::tuple(-far / 2, -far, far / 2, far);
  x.push_back(startOf(table, -2 * segments));
  x.push_back(startOf(table, 3 * segments));
  std::vector<float> y = function(x);
  for (size_t segment = 0; segment < segments; ++segment) {
    size_t at = 2 * segment;
    auto slope = static_cast<float>((double{y[at + 1]} - y[at]) /
                                    (double{x[at + 1]} - x[at]));
    if (slope != 0 && (segment == 0 || segment == segments - 1))
      at = x.size() - (segment == 0 ? 2 : 1);
    table.slopes[segment] = slope;
    table.intercepts[segment] =
        static_cast<float>(y[at] - double{slope} * x[at]);
  }
  return table;
}

/// The largest error, and the `range` of the function's values in the table. It
/// probes each segment, and each half octave of the numbers.
static double errorOf(const PiecewiseLinear &table, ScalarFunction function,
                      double endWeight, double &range) {
  constexpr int perSegment = 4;
  std::vector<float> x = {0};
  for (int n = 0; n <= perSegment * segments; ++n)
    x.push_back(startOf(table, static_cast<float>(n) / perSegment));
  size_t inside = x.size();
  for (int exponent = -farExponent; exponent < farExponent; ++exponent)
    for (float factor : {1.0F, 1.5F, -1.0F, -1.5F})
      x.push_back(std::ldexp(factor, exponent));
  std::vector<float> wanted = function(x), got = x;
  table.apply(got);
  auto [least, most] = std::ranges::minmax(ArrayRef(wanted).take_front(inside));
  range = most - least;
  double inner = 0, atEnds = 0;
  for (auto [at, want, have] : llvm::zip(x, wanted, got)) {
    // The function's own rounding is no error.
    double error =
        std::abs(double{have} - want) - 8 * FLT_EPSILON * std::abs(want);
    if (!std::isfinite(error))
      return INFINITY;
    bool isAtEnd = at < startOf(table, 1) || at >= startOf(table, segments - 1);
    double &worst = isAtEnd ? atEnds : inner;
    worst = std::max(worst, error);
  }
  // Between equals, the ends decide.
  return std::max(inner, endWeight * atEnds) + atEnds / 16;
}

std::optional<PiecewiseLinear>
quantizer::fitSegments(ScalarFunction function, Clamp domain, bool isSummed) {
  auto within = [&](ArrayRef<float> points) {
    return function(llvm::map_to_vector(points, domain));
  };
  // An error in an end segment has one sign for all the values there.
  double endWeight = isSummed ? 30 : 3;
  // A table must stay within this share of its range, whatever the data.
  constexpr double mostError = 0.01;
  constexpr int widestPoint = -6, finestPoint = 12;
  std::optional<PiecewiseLinear> best;
  double least = INFINITY, bestRange = 0;
  for (int point = widestPoint; point <= finestPoint; ++point)
    for (int first :
         {-segments / 2, -segments * 3 / 4, -segments / 4, 1 - segments, -1}) {
      PiecewiseLinear table = fitAt(within, point, first);
      double range = 0;
      if (double error = errorOf(table, within, endWeight, range);
          error < least)
        std::tie(best, least, bestRange) = std::tuple(table, error, range);
    }
  return least <= mostError * bestRange ? best : std::nullopt;
}
