// The vector unit's operations and the reducer's order (U5 to U8).
#include "Inputs/Random.h"
#include "npu/Numerics/Reducer.h"

#include "llvm/Support/xxhash.h"

#include <gtest/gtest.h>

using namespace npu;
using llvm::bit_cast;
using enum VectorOp;

/// Every 20011th float32, and the ones at which functions change their ways.
static std::vector<Word> sampleFloats() {
  std::vector<Word> words;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 20011)
    words.push_back(bits);
  // The last is the float32 that lies nearest to a multiple of pi / 2.
  for (float value : {0.0F, 1.0F, 88.72283F, 103.97F, 3.14159274F, INFINITY,
                      0x1p-149F, 0x1.f37c8ap95F})
    for (Word sign : {0U, 1U << 31})
      for (Word step : {-1U, 0U, 1U})
        words.push_back((bit_cast<Word>(value) ^ sign) + step);
  return words;
}

static std::vector<Word> applyToAll(VectorOp op, llvm::ArrayRef<Word> words,
                                    Simd simd) {
  Codec codec(Format::float32(), simd);
  std::vector<Word> reversed(words.rbegin(), words.rend());
  std::vector<Word> results(words.size());
  std::array<VectorInput, 3> inputs = {
      {{&codec, words}, {&codec, reversed}, {&codec, words}}};
  apply(op, llvm::ArrayRef(inputs).take_front(arity(op)), {}, codec, results);
  return results;
}

TEST(Elementary, StaysCloseToTheTrueValue) {
  struct Function {
    VectorOp op;
    double (*exact)(double);
    double ulps;
  };
  std::vector<Word> words = sampleFloats();
  for (auto [op, exact, ulps] : {Function{Exp, std::exp, 1.5},
                                 {Log, std::log, 1.5},
                                 {Sqrt, std::sqrt, 0.5},
                                 {Tanh, std::tanh, 3},
                                 {Erf, std::erf, 1.5},
                                 {Sin, std::sin, 0.6},
                                 {Cos, std::cos, 0.6}})
    for (auto [word, result] :
         llvm::zip(words, applyToAll(op, words, bestSimd()))) {
      double truth = exact(bit_cast<float>(word));
      auto rounded = static_cast<float>(truth);
      if (result == encodeFloat(rounded))
        continue;
      ASSERT_TRUE(std::isfinite(rounded) && truth != 0)
          << nameOf(op).str() << ' ' << bit_cast<float>(word);
      double ulp = std::ldexp(1, std::max(std::ilogb(truth), -126) - 23);
      ASSERT_LE(std::abs(bit_cast<float>(result) - truth) / ulp, ulps)
          << nameOf(op).str() << ' ' << bit_cast<float>(word);
    }
}

/// Compiled programs, and hardware that matches them, depend on these bits.
TEST(Elementary, KeepsItsBits) {
  std::vector<Word> all;
  for (VectorOp op : {Exp, Log, Tanh, Erf, Sin, Cos})
    llvm::append_range(all, applyToAll(op, sampleFloats(), bestSimd()));
  EXPECT_EQ(llvm::xxh3_64bits(llvm::ArrayRef(
                reinterpret_cast<uint8_t *>(all.data()), 4 * all.size())),
            2445005648194360463U);
}

TEST(VectorOp, EveryInstructionSetGivesTheBitsOfOneElement) {
  std::vector<Word> words = sampleFloats();
  for (size_t index = 1; index < enumNames(Copy).size(); ++index) {
    auto op = static_cast<VectorOp>(index);
    if (isIntegerOnly(op))
      continue;
    std::vector<Word> expected;
    for (auto [a, b] : llvm::zip(words, llvm::reverse(words)))
      expected.push_back(bit_cast<Word>(apply(
          op, bit_cast<float>(a), bit_cast<float>(b), bit_cast<float>(a))));
    for (Simd simd : test::allSimd())
      EXPECT_TRUE(applyToAll(op, words, simd) == expected)
          << nameOf(op).str() << ' ' << nameOf(simd).str();
  }
}

TEST(VectorOp, FloatCorners) {
  // Rounding the product first would give 0.
  EXPECT_EQ(apply(MulAdd, 1 + 0x1p-23F, 1 - 0x1p-23F, -1.0F), -0x1p-46F);
  EXPECT_EQ(addScaledSum(-0x1p24F, (1 << 24) + 1, 1), 0);
  EXPECT_EQ(apply(Round, 2.5F), 2);
  EXPECT_EQ(bit_cast<Word>(apply(Div, 0.0F, 0.0F)), 0x7fc00000U);
  for (auto [a, b] : {std::pair(0.0F, -0.0F), {-0.0F, 0.0F}}) {
    EXPECT_TRUE(std::signbit(apply(Min, a, b)));
    EXPECT_FALSE(std::signbit(apply(Max, a, b)));
  }
  for (VectorOp op : {Min, Max})
    EXPECT_TRUE(std::isnan(apply(op, NAN, 1.0F)) &&
                std::isnan(apply(op, 1.0F, NAN)));
}

TEST(VectorOp, IntegerCorners) {
  EXPECT_EQ(apply(Add, INT32_MAX, 1), INT32_MIN);
  EXPECT_EQ(apply(Abs, INT32_MIN), INT32_MIN);
  EXPECT_EQ(apply(Div, -7, 2), -3);
  EXPECT_EQ(apply(Div, 7, 0), 0);
  EXPECT_EQ(apply(Div, INT32_MIN, -1), INT32_MIN);
  EXPECT_EQ(apply(ShiftLeft, 3, 31), INT32_MIN);
  EXPECT_EQ(apply(ShiftLeft, 3, -1), 0);
  EXPECT_EQ(apply(ShiftRight, -8, 40), -1);
}

TEST(VectorOp, AClampDoesNotRoundIntegers) {
  Codec codec(Format::int32());
  std::vector<Word> words = {INT32_MAX - 1, static_cast<Word>(-5)};
  apply(Copy, {{&codec, words}}, {.low = 0}, codec, words);
  EXPECT_EQ(words, (std::vector<Word>{INT32_MAX - 1, 0}));
}

static float sum(ReducerShape shape, llvm::ArrayRef<float> values,
                 unsigned firstLane = 0, float carry = -0.0F) {
  llvm::SmallVector<bool> ends(values.size());
  return reduceSegments<float>(ReduceKind::Sum, shape, values, ends, firstLane,
                               carry)[0];
}

TEST(Reducer, TheChainFixesTheOrderOfAdditions) {
  // Adding 1 to this changes nothing, and adding 2 does.
  constexpr float big = 0x1p24F;
  // (big + 1) + (1 + 1), and a lane later (big + (1 + 1)) + 1, a tie.
  EXPECT_EQ(sum({4, 1}, {big, 1, 1, 1}), big + 2);
  EXPECT_EQ(sum({4, 1}, {big, 1, 1, 1}, 1), big + 4);
  // One tree adds the two ones first; a chain meets them one by one.
  EXPECT_EQ(sum({8, 1}, {big, 0, 0, 0, 1, 0, 1, 0}), big + 2);
  EXPECT_EQ(sum({8, 4}, {big, 0, 0, 0, 1, 0, 1, 0}), big);
  // The odd lane of a stage of three comes last.
  EXPECT_EQ(sum({6, 2}, {big, 1, 1}), big);
  // The carry joins after the last stage.
  EXPECT_EQ(sum({4, 2}, {1, 0, 1, 0}, 0, big), big + 2);
}

TEST(Reducer, SegmentsAreRaggedAndSpanVectors) {
  auto reduce = [](ReduceKind kind, int32_t carry) {
    return reduceSegments<int32_t>(
        kind, {4, 2}, {1, 2, 3, 4, 5, 6, 7, -8},
        {true, false, false, false, false, true, false, false}, 3, carry);
  };
  EXPECT_EQ(reduce(ReduceKind::Sum, 100), (std::vector{101, 20, -1}));
  EXPECT_EQ(reduce(ReduceKind::Max, 100), (std::vector{100, 6, 7}));
  EXPECT_EQ(reduce(ReduceKind::Min, 100), (std::vector{1, 2, -8}));
}

TEST(Reducer, ACutBetweenVectorsKeepsTheBits) {
  test::Random random(3);
  std::vector<float> values(100);
  for (float &value : values)
    value = random.real(-1, 1);
  llvm::ArrayRef all(values);
  for (size_t cut = 7; cut < values.size(); cut += 12)
    EXPECT_EQ(sum({12, 4}, all.drop_front(cut), 0,
                  sum({12, 4}, all.take_front(cut), 5)),
              sum({12, 4}, all, 5));
}
