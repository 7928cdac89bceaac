// Coding tables, formats and their packing, against values worked out by hand.
#include "Inputs/Random.h"
#include "npu/Numerics/Codec.h"
#include "npu/Numerics/HostArray.h"

#include <gtest/gtest.h>

using namespace npu;
using Exponents = std::vector<int>;
using Bytes = std::vector<uint8_t>;

static constexpr int8_t z = CodingTable::zero;

static Exponents named(TableName name, unsigned codeBits,
                       std::optional<int> offset = {}, int step = 1) {
  auto table = llvm::cantFail(CodingTable::named(name, codeBits, offset, step));
  return {table.exponents.begin(), table.exponents.end()};
}

TEST(CodingTable, TwoBitCodes) {
  EXPECT_EQ(named(TableName::Ascending, 2), (Exponents{-2, -1, 0, z}));
  EXPECT_EQ(named(TableName::TopAnchored, 2), (Exponents{z, -1, 0, 2}));
  EXPECT_EQ(named(TableName::Descending, 2), (Exponents{0, -1, -2, z}));
  EXPECT_EQ(named(TableName::ZeroFlag, 2), (Exponents{-1, 0, z, z}));
  EXPECT_EQ(named(TableName::TwosComplement, 2), (Exponents{0, 1, -2, z}));
}

TEST(CodingTable, ThreeBitCodes) {
  EXPECT_EQ(named(TableName::Ascending, 3),
            (Exponents{-4, -3, -2, -1, 0, 1, 2, z}));
  EXPECT_EQ(named(TableName::TopAnchored, 3),
            (Exponents{z, -3, -2, -1, 0, 1, 2, 4}));
  EXPECT_EQ(named(TableName::Descending, 3),
            (Exponents{0, -1, -2, -3, -4, -5, -6, z}));
  EXPECT_EQ(named(TableName::ZeroFlag, 3),
            (Exponents{-2, -1, 0, 1, z, z, z, z}));
  EXPECT_EQ(named(TableName::TwosComplement, 3),
            (Exponents{0, 1, 2, 3, -4, -3, -2, z}));
}

/// Runs of exponents, each from its first to its last; `z` stands alone.
static Exponents runs(std::initializer_list<std::pair<int, int>> list) {
  Exponents all;
  for (auto [first, last] : list) {
    for (; first != last; first += last > first ? 1 : -1)
      all.push_back(first);
    all.push_back(last);
  }
  return all;
}

TEST(CodingTable, WiderCodes) {
  for (auto [bits, half] : {std::pair(4, 8), {5, 16}, {6, 32}, {7, 64}}) {
    EXPECT_EQ(named(TableName::Ascending, bits),
              runs({{-half, half - 2}, {z, z}}));
    EXPECT_EQ(named(TableName::TopAnchored, bits),
              runs({{z, z}, {1 - half, half - 2}, {half, half}}));
    EXPECT_EQ(named(TableName::Descending, bits),
              runs({{0, 2 - 2 * half}, {z, z}}));
    EXPECT_EQ(named(TableName::TwosComplement, bits),
              runs({{0, half - 1}, {-half, -2}, {z, z}}));
    Exponents flagged = runs({{-half / 2, half / 2 - 1}});
    flagged.insert(flagged.end(), half, z);
    EXPECT_EQ(named(TableName::ZeroFlag, bits), flagged);
  }
}

TEST(CodingTable, OffsetAndStep) {
  EXPECT_EQ(named(TableName::Ascending, 3, -3, 2),
            (Exponents{-3, -4, -2, 0, 2, 4, 6, z}));
  EXPECT_EQ(named(TableName::TopAnchored, 3, 5, 2),
            (Exponents{z, -8, -6, -4, -2, 0, 2, 5}));
  EXPECT_EQ(named(TableName::Descending, 3, 1, 3),
            (Exponents{3, 0, -3, -6, -9, -12, -15, z}));
  EXPECT_EQ(named(TableName::ZeroFlag, 3, 1, 2),
            (Exponents{2, 4, 6, 8, z, z, z, z}));
}

TEST(CodingTable, RefusesImpossibleTables) {
  auto fault = [](auto... arguments) {
    return toString(CodingTable::named(arguments...).takeError());
  };
  EXPECT_EQ(fault(TableName::Ascending, 8),
            "expected a code of 2 to 7 bits, got 8 (N1)");
  EXPECT_EQ(fault(TableName::Ascending, 3, 0, 0),
            "expected a step of 1 or more, got 0 (N2)");
  EXPECT_EQ(fault(TableName::TwosComplement, 3, 1),
            "the table twos_complement has no offset or step (N2)");
  EXPECT_EQ(fault(TableName::Descending, 7, 0, 2),
            "the table descending with offset 0 and step 2 gives code 64 the "
            "exponent -128, outside -127 to 127");
}

static const CodingTable three = {{0, -1, -2, -3, -4, -5, -6, z}};
static const CodingTable two = {{3, 1, z, -8}};

TEST(Format, NamesAndUnits) {
  EXPECT_EQ(Format::float32().str(), "f32");
  EXPECT_EQ(Format::fixed(16, false, 3).str(), "ufixed16");
  EXPECT_EQ(Format::power(4, {three, three}).str(), "power4x2");
  EXPECT_EQ(Format::fixed(8, true, 3).unitExponent(), -3);
  EXPECT_EQ(Format::power(3, {two}, 2).unitExponent(), -10);
}

TEST(Format, NamesTheBrokenRule) {
  auto fault = [](const Format &format) { return toString(format.verify()); };
  EXPECT_EQ(fault(Format::power(16, {three})), "");
  EXPECT_EQ(fault(Format::fixed(12, true, 0)),
            "expected fixed point of 8 or 16 bits, got 12 (N5)");
  EXPECT_EQ(fault(Format::fixed(8, true, 127)),
            "expected a point from -111 to 126, got 127");
  EXPECT_EQ(fault(Format::power(4, {})), "expected 1 to 4 terms, got 0 (N7)");
  EXPECT_EQ(fault(Format::power(3, {three})),
            "expected 4 to 16 bits for a sign and a 3-bit code, got 3 (N1)");
  EXPECT_EQ(fault(Format::power(4, {three, two})),
            "expected 8 codes in the table of each term, got 4");
}

static Bytes packed(const Format &format, llvm::ArrayRef<Word> words) {
  Bytes bytes(format.bytesFor(words.size()), 0xff);
  pack(format, words, bytes.data());
  return bytes;
}

TEST(Packing, ByHand) {
  EXPECT_EQ(packed(Format::power(4, {three}), {0x01, 0x82, 0x07}),
            (Bytes{0xa1, 0x07}));
  EXPECT_EQ(packed(Format::power(4, {three, three}), {0x8301}), Bytes{0xb1});
  // 11101 and 00010: three sign bits above each code.
  EXPECT_EQ(packed(Format::power(5, {two}), {0x81, 0x02}), (Bytes{0x5d, 0x00}));
  EXPECT_EQ(packed(Format::fixed(16, true, 0), {static_cast<Word>(-2), 0x102}),
            (Bytes{0xfe, 0xff, 0x02, 0x01}));
}

TEST(Packing, UnpackingUndoesItFromAnyElement) {
  test::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Codec codec(random.oneIn(4) ? random.fixed() : random.power(6));
    std::vector<Word> words(random.between(1, 90));
    for (Word &word : words)
      word = codec.encode(random.real(-40, 40));
    int64_t first = random.between(0, std::ssize(words) - 1);
    std::vector<Word> tail(words.size() - first);
    unpack(codec.getFormat(), packed(codec.getFormat(), words).data(), first,
           tail);
    ASSERT_EQ(tail, std::vector(words.begin() + first, words.end()));
  }
}

TEST(HostArray, ConvertsAndSaturates) {
  auto through = [](HostType type, const std::vector<double> &values) {
    return HostArray::from<double>(type, {std::ssize(values)}, values)
        .values<double>();
  };
  using Values = std::vector<double>;
  EXPECT_EQ(through(HostType::Int8, {-300, -1.9, NAN, 127.5}),
            (Values{-128, -1, 0, 127}));
  EXPECT_EQ(through(HostType::UInt64, {-1, 1e30}), (Values{0, 0x1p64}));
  EXPECT_EQ(through(HostType::Bool, {0, -0.5}), (Values{0, 1}));
  EXPECT_EQ(through(HostType::Float16, {2049, 0x1p-24, 1e6}),
            (Values{2048, 0x1p-24, INFINITY}));
  EXPECT_EQ(HostArray::from<int64_t>(HostType::UInt8, {2}, {-5, 700}).bytes,
            (Bytes{0, 255}));
}
