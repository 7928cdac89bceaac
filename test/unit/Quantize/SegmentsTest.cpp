// Tables of functions whose shapes are known.
#include "AssignFormats/Segments.h"

#include <gtest/gtest.h>

#include <cfloat>

using namespace npu;
using namespace npu::quantizer;

static std::optional<PiecewiseLinear>
fit(float (*function)(float), Clamp domain = {}, bool isSummed = false) {
  auto atEach = [&](llvm::ArrayRef<float> points) {
    std::vector<float> values;
    for (float point : points)
      values.push_back(function(point));
    return values;
  };
  return fitSegments(atEach, domain, isSummed);
}

static float at(const std::optional<PiecewiseLinear> &table, float value) {
  table.value_or(PiecewiseLinear()).apply(value);
  return value;
}

TEST(Segments, FollowASiluEverywhere) {
  auto silu = [](float x) { return x / (1 + std::exp(-x)); };
  std::optional<PiecewiseLinear> table = fit(silu);
  for (int step = -4000; step < 4000; ++step) {
    float x = static_cast<float>(step) / 100;
    ASSERT_NEAR(at(table, x), silu(x), 0.004) << x;
  }
  EXPECT_EQ(at(table, 1e9), 1e9);
  EXPECT_EQ(at(table, -INFINITY), 0);
  EXPECT_TRUE(std::isnan(at(table, NAN)));
}

TEST(Segments, KeepStraightPiecesExact) {
  std::optional<PiecewiseLinear> table =
      fit([](float x) { return x > 0 ? x : x / 8; });
  for (float x : {-1000.0F, -0.3F, 0.0F, 0.7F, 123.456F})
    EXPECT_EQ(at(table, x), x > 0 ? x : x / 8);
}

TEST(Segments, KeepTheTailOfASoftmax) {
  std::optional<PiecewiseLinear> table =
      fit(std::exp, {.high = 0}, /*isSummed=*/true);
  for (float x : {0.0F, -0.1F, -3.0F, -14.9F})
    EXPECT_NEAR(at(table, x) / std::exp(x), 1, 0.01) << x;
  EXPECT_EQ(at(table, -FLT_MAX), 0);
}

TEST(Segments, RefuseWhatNeverStraightensOut) {
  EXPECT_FALSE(fit(std::exp));
  EXPECT_FALSE(fit(std::sin));
  EXPECT_FALSE(fit(std::log));
  EXPECT_FALSE(fit([](float x) { return x * x; }));
  EXPECT_FALSE(fit([](float x) { return x / (std::abs(x) + 1e-6F); }));
}
