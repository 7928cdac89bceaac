// Conversion at each boundary (N3 to N5).
#include "npu/Numerics/Codec.h"
#include "Inputs/Random.h"

#include <gtest/gtest.h>

using namespace npu;

/// After floor, ceil, round and nearest.
using Four = std::array<float, 4>;

static constexpr int8_t z = CodingTable::zero;
static const CodingTable ascending = {{-4, -3, -2, -1, 0, 1, 2, z}};
static const CodingTable topAnchored = {{z, -3, -2, -1, 0, 1, 2, 4}};

static float below(float value) { return std::nextafter(value, 0.0F); }
static float above(float value) { return std::nextafter(value, INFINITY); }

static Four convert(const CodingTable &table, float value, int point = 0) {
  Four results;
  for (auto [rounding, result] : llvm::enumerate(results)) {
    Codec codec(Format::power(table.codeBits() + 1, {table}, point,
                              static_cast<Rounding>(rounding)));
    result = codec.decode(codec.encode(value));
    EXPECT_EQ(codec.decode(codec.encode(-value)), -result);
  }
  return results;
}

TEST(Power, TheManualsExample) {
  EXPECT_EQ(convert({{1, 2, 3, z}}, 5.8F), (Four{4, 8, 8, 4}));
}

TEST(Power, ExactPowersAndTheirNeighbours) {
  for (float p : {0.125F, 0.25F, 0.5F, 1.0F, 2.0F}) {
    EXPECT_EQ(convert(ascending, p), (Four{p, p, p, p}));
    EXPECT_EQ(convert(ascending, below(p)), (Four{p / 2, p, p, p}));
    EXPECT_EQ(convert(ascending, above(p)), (Four{p, 2 * p, p, p}));
  }
}

TEST(Power, RoundTurnsAtTheSquareRootOfTwo) {
  EXPECT_EQ(convert(ascending, 0x1.6a09e6p0F), (Four{1, 2, 1, 1}));
  EXPECT_EQ(convert(ascending, 0x1.6a09e8p0F), (Four{1, 2, 2, 1}));
}

TEST(Power, NearestTurnsHalfWayAndTiesGoUp) {
  EXPECT_EQ(convert(ascending, below(1.5F)), (Four{1, 2, 2, 1}));
  EXPECT_EQ(convert(ascending, 1.5F), (Four{1, 2, 2, 2}));
}

TEST(Power, AMissingExponentGoesToTheCloserValue) {
  EXPECT_EQ(convert(topAnchored, 8), (Four{4, 16, 4, 4}));
  EXPECT_EQ(convert(topAnchored, below(10)), (Four{4, 16, 4, 4}));
  EXPECT_EQ(convert(topAnchored, 10), (Four{4, 16, 16, 16}));
  // Half of 2^60 is still closer to 1 than to it.
  EXPECT_EQ(convert({{0, 60, z, z}}, 0x1p59F)[3], 1);
  EXPECT_EQ(convert({{0, 60, z, z}}, above(0x1p59F))[3], 0x1p60F);
}

TEST(Power, OutsideTheTable) {
  constexpr float least = 0.0625F;
  EXPECT_EQ(convert(ascending, 100), (Four{4, 4, 4, 4}));
  EXPECT_EQ(convert(ascending, INFINITY), (Four{4, 4, 4, 4}));
  EXPECT_EQ(convert(ascending, below(least)), (Four{0, least, least, least}));
  EXPECT_EQ(convert(ascending, least / 2), (Four{0, least, least, least}));
  EXPECT_EQ(convert(ascending, below(least / 2)), (Four{0, least, 0, 0}));
  EXPECT_EQ(convert(ascending, 0x1p-149F), (Four{0, least, 0, 0}));
  EXPECT_EQ(convert(ascending, 0), (Four{}));
  EXPECT_EQ(convert(ascending, NAN), (Four{}));
}

TEST(Power, SubnormalsConvertLikeOtherValues) {
  CodingTable table = {{-20, -19, -18, z}};
  constexpr float low = 0x1p-139F, high = 0x1p-138F;
  // 1024 times the square root of two is 1448.15.
  EXPECT_EQ(convert(table, 1448 * 0x1p-149F, 120), (Four{low, high, low, low}));
  EXPECT_EQ(convert(table, 1449 * 0x1p-149F, 120),
            (Four{low, high, high, low}));
}

TEST(Power, ZeroTakesTheLowestZeroCodeAndNoSign) {
  Codec codec(Format::power(3, {{{1, z, 0, z}}}));
  for (float value : {0.0F, -0.0F, -0.1F, NAN})
    EXPECT_EQ(codec.encode(value), 1U);
  EXPECT_TRUE(codec.isZeroTerm(0x83, 0));
  EXPECT_FALSE(std::signbit(codec.decode(0x83)));
  EXPECT_EQ(Codec(Format::power(3, {{{3, 1, 2, 4}}})).encode(0), 1U);
}

TEST(Power, EachTermTakesWhatIsLeftOver) {
  Codec codec(Format::power(4, {ascending, topAnchored, ascending}));
  // 3.3 is 4 - 0.5 - 0.25, and a little.
  EXPECT_EQ(codec.encode(3.3F), 0x828306U);
  EXPECT_EQ(codec.decode(0x828306), 3.25F);
  EXPECT_EQ(codec.toInteger(0x828306), 52);
}

TEST(Fixed, RoundsHalfToEvenAndSaturates) {
  auto integers = [](const Format &format, llvm::ArrayRef<float> values) {
    std::vector<int64_t> results;
    results.reserve(values.size());
    for (Codec codec(format); float value : values)
      results.push_back(codec.toInteger(codec.encode(value)));
    return results;
  };
  using Integers = std::vector<int64_t>;
  EXPECT_EQ(integers(Format::fixed(8, true, 1),
                     {0.25F, above(0.25F), 0.75F, -1.25F, 63.75F, -64.5F}),
            (Integers{0, 1, 2, -2, 127, -128}));
  EXPECT_EQ(integers(Format::fixed(16, false, -2),
                     {-3, 6, INFINITY, -INFINITY, NAN, 0x1p-149F}),
            (Integers{0, 2, 65535, 0, 0, 0}));
  EXPECT_EQ(integers(Format::int32(), {-1.9F, 0x1p31F, -INFINITY, NAN}),
            (Integers{-1, INT32_MAX, INT32_MIN, 0}));
}

TEST(Codec, RunsConvertAsSingleValuesDoOnEveryInstructionSet) {
  test::Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    Format format =
        random.pick({Format::float32(), Format::int32(), random.fixed(),
                     random.power(5), random.power(127)});
    std::vector<float> values = {0, -0.0F, INFINITY, -INFINITY, -NAN};
    for (int64_t n = random.between(0, 300); n > 0; --n)
      values.push_back(random.oneIn(2)
                           ? random.real(-9, 9)
                           : llvm::bit_cast<float>(static_cast<Word>(
                                 random.between(0, UINT32_MAX))));
    for (Simd simd : test::allSimd()) {
      Codec codec(format, simd);
      std::vector<Word> words(values.size());
      std::vector<float> decoded(values.size());
      codec.encode(values, words);
      codec.decode(words, decoded);
      for (auto [value, word, back] : llvm::zip(values, words, decoded)) {
        ASSERT_EQ(word, codec.encode(value)) << format.str() << ' ' << value;
        ASSERT_EQ(encodeFloat(back), encodeFloat(codec.decode(word)));
      }
    }
  }
}

TEST(Codec, FixedTermsAreTwosComplementAndAddUp) {
  Format format = Format::fixed(4, true, 1).withTerms(2);
  Codec codec(format);
  EXPECT_EQ(codec.lowest(), -8);
  EXPECT_EQ(codec.highest(), 7);
  std::array<float, 3> values = {-0.5F, 4.6F, -100};
  std::array<Word, 3> words = {}, back = {};
  std::array<uint8_t, 3> bytes = {};
  codec.encode(values, words);
  pack(format, words, bytes.data());
  // -1 + 0, 7 + 2 and -8 - 8, in halves.
  EXPECT_EQ(bytes, (std::array<uint8_t, 3>{0x0f, 0x27, 0x88}));
  unpack(format, bytes.data(), 0, back);
  EXPECT_EQ(back, words);
  codec.decode(back, values);
  EXPECT_EQ(values, (std::array<float, 3>{-0.5F, 4.5F, -8}));
}
