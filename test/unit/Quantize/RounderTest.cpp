// The rounder, on problems whose best answer is known.
#include "Fit/Rounder.h"

#include <gtest/gtest.h>

using namespace npu;
using namespace npu::quantizer;

/// One filter as it is rounded to terms of 1, 1/2 and 1/4, times its scale.
static std::vector<float> rounded(std::vector<float> weights,
                                  const std::vector<uint8_t> &terms,
                                  const ErrorMetric &metric) {
  CodingTable table{{0, -1, -2, CodingTable::zero}};
  Format format = Format::power(3, table);
  format.tables.push_back(table);
  int64_t depth = std::ssize(weights);
  std::vector<Word> words(depth);
  float scale = 0;
  Rounder({format}, /*trials=*/16)
      .round(
          {{weights.data(), 1, depth}, terms, {words.data(), 1, depth}, scale},
          metric);
  Codec(format).decode(words, weights);
  for (float &weight : weights)
    weight *= scale;
  return weights;
}

/// Inputs of variance 1, of which the first two have a correlation.
static ErrorMetric correlated(int64_t depth, float correlation) {
  Moments moments{std::vector<float>(depth),
                  std::vector<float>(depth, 1),
                  std::vector<float>(depth),
                  std::vector<float>(depth * depth),
                  {},
                  {}};
  for (int64_t n = 0; n < depth; ++n)
    moments.covariance[n * (depth + 1)] = 1;
  moments.covariance[1] = moments.covariance[depth] = correlation;
  // Rising urgencies keep the weights in their order.
  auto urgency = llvm::to_vector_of<float>(llvm::seq<int64_t>(1, depth + 1));
  return ErrorMetric::fromMoments(moments, urgency);
}

TEST(Rounder, FindsTheScaleOfPowersOfTwo) {
  std::vector<float> weights = {3, -1.5, 0.75, 0, -3};
  for (auto [want, got] :
       llvm::zip(weights, rounded(weights, {1, 1, 1, 1, 1}, correlated(5, 0))))
    EXPECT_NEAR(got, want, 1e-3);
}

TEST(Rounder, UsesOnlyTheTermsThatAWeightHas) {
  std::vector<float> got = rounded({0.75, 0.75, 0.75, 1, 1, 1},
                                   {2, 1, 0, 1, 1, 1}, correlated(6, 0));
  EXPECT_FLOAT_EQ(got[0] / got[3], 0.75);
  EXPECT_TRUE(got[1] == got[3] || got[1] == got[3] / 2);
  EXPECT_EQ(got[2], 0);
}

TEST(Rounder, MakesUpForAnErrorWithATwinInput) {
  // Alone, each 0.7 is nearest to 1/2. Their sum is nearest to 1 + 1/2.
  std::vector<float> weights = {0.7, 0.7, 1, 1, 1, 0.25, 0.25, 0.5, 0.5, 1, 1};
  std::vector<uint8_t> terms(weights.size(), 1);
  std::vector<float> alone = rounded(weights, terms, correlated(11, 0));
  EXPECT_FLOAT_EQ((alone[0] + alone[1]) / alone[2], 1);
  std::vector<float> twins = rounded(weights, terms, correlated(11, 0.99));
  EXPECT_FLOAT_EQ((twins[0] + twins[1]) / twins[2], 1.5);
}
