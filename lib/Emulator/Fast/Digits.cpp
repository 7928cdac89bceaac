// Chooses the digits of a format, and takes them out of packed runs.
#include "Digits.h"

#include "Sets.h"

#include <cmath>
#include <cstring>

using namespace npu;
using namespace npu::fast;

/// A digit holds seven consecutive exponents of one term: 1 to 64.
static constexpr int exponentsPerDigit = 7;

static llvm::SmallVector<Digit, 4>
powerDigits(const Format &format, int64_t accumulatorBits, uint8_t bias) {
  int lowest = format.unitExponent() + format.point;
  unsigned signBit = format.bits == 4 ? 0x8 : 0x80;
  llvm::SmallVector<Digit, 4> digits;
  for (unsigned term = 0; term < format.terms(); ++term) {
    llvm::ArrayRef<int8_t> exponents = format.tables[term].exponents;
    llvm::SmallVector<int8_t, 16> sorted(exponents);
    std::ranges::sort(sorted);
    int covered = int{CodingTable::zero};
    for (int8_t least : sorted) {
      if (least <= covered || least - lowest >= accumulatorBits)
        continue;
      covered = least + exponentsPerDigit - 1;
      Digit &digit = digits.emplace_back(
          Digit{term, term, format.bits, static_cast<unsigned>(least - lowest),
                bias});
      // The lower bits of a wide sign field repeat the table.
      for (unsigned code = 0; code < signBit; ++code) {
        int8_t exponent = exponents[code & (exponents.size() - 1)];
        int magnitude = exponent >= least && exponent <= covered
                            ? 1 << (exponent - least)
                            : 0;
        if (magnitude > digit.range.most)
          digit.range = {-magnitude, magnitude};
        digit.bytes[code] = bias + magnitude;
        digit.bytes[code | signBit] = bias - magnitude;
      }
    }
  }
  return digits;
}

llvm::SmallVector<Digit, 4> fast::neuronDigits(const Format &format,
                                               int64_t accumulatorBits) {
  if (format.isPower())
    return powerDigits(format, accumulatorBits, 128);
  llvm::SmallVector<Digit, 4> digits;
  for (unsigned field = 0; field < format.bits / 8; ++field)
    digits.push_back(
        {.field = field, .shift = 8 * field, .range = {0, UINT8_MAX}});
  if (format.isSigned) {
    digits.back().bias = 128;
    digits.back().range = {INT8_MIN, INT8_MAX};
  }
  return digits;
}

llvm::SmallVector<Digit, 4> fast::weightDigits(const Format &format,
                                               int64_t accumulatorBits) {
  if (format.isPower())
    return powerDigits(format, accumulatorBits, 0);
  llvm::SmallVector<Digit, 4> digits;
  unsigned perTerm = format.bits / 4;
  for (unsigned field = 0; field < format.terms() * perTerm; ++field) {
    bool hasSign = format.isSigned && (field + 1) % perTerm == 0;
    Digit &digit = digits.emplace_back(
        Digit{field / perTerm, field, 4, 4 * (field % perTerm)});
    digit.range = hasSign ? Range{-8, 7} : Range{0, 15};
    for (int value = 0; value < 16; ++value)
      digit.bytes[value] = hasSign && value >= 8 ? value - 16 : value;
  }
  return digits;
}

double fast::magnitudeOf(llvm::ArrayRef<Digit> digits) {
  double least = 0, most = 0;
  for (const Digit &digit : digits) {
    least += std::ldexp(digit.range.least, static_cast<int>(digit.shift));
    most += std::ldexp(digit.range.most, static_cast<int>(digit.shift));
  }
  return std::max(-least, most);
}

std::vector<Limb> fast::asLimbs(llvm::ArrayRef<Digit> digits) {
  std::vector<Limb> limbs;
  for (const Digit &digit : digits)
    limbs.push_back({digit.shift, {digit}, digit.range, digit.bias});
  return limbs;
}

std::vector<Limb> fast::joinDigits(llvm::ArrayRef<Digit> digits, Range range) {
  auto sorted = llvm::to_vector(llvm::make_pointer_range(digits));
  llvm::sort(sorted, [](const Digit *a, const Digit *b) {
    return std::pair(a->shift, a) < std::pair(b->shift, b);
  });
  auto with = [](const Limb &limb, const Digit &digit) {
    // Past this, no digit stays within a range.
    int64_t factor = int64_t{1} << std::min(digit.shift - limb.shift, 32U);
    return Range{limb.range.least + digit.range.least * factor,
                 limb.range.most + digit.range.most * factor};
  };
  std::vector<Limb> limbs;
  for (const Digit *digit : sorted) {
    if (limbs.empty() || with(limbs.back(), *digit).least < range.least ||
        with(limbs.back(), *digit).most > range.most)
      limbs.push_back({digit->shift, {}, {}});
    limbs.back().range = with(limbs.back(), *digit);
    limbs.back().digits.push_back(*digit);
  }
  return limbs;
}

/// `(element >> shift) ^ flip`, for elements of whole bytes.
template <typename T>
static void extractField(Simd simd, const uint8_t *run, int64_t count,
                         unsigned shift, uint8_t flip, uint8_t *bytes) {
  withSimd(simd, [=] {
    constexpr int size = Memories::slack / sizeof(T);
    for (int64_t n = 0; n < count; n += size) {
      VectorOf<T, size> elements;
      std::memcpy(&elements, run + n * sizeof(T), sizeof(elements));
      auto fields = __builtin_convertvector(elements >> static_cast<T>(shift),
                                            VectorOf<uint8_t, size>) ^
                    flip;
      std::memcpy(bytes + n, &fields, sizeof(fields));
    }
  });
}

/// A 4-bit field of elements that have an odd number of them: two elements then
/// take `Fields` bytes.
template <unsigned Fields, unsigned Field>
static void extractPairs(Simd simd, const uint8_t *run, int64_t count,
                         uint8_t *bytes) {
  withSimd(simd, [=] {
    auto nibble = [=](int64_t pair, unsigned index) {
      return run[pair * Fields + index / 2] >> (index % 2 * 4) & 0xf;
    };
    for (int64_t pair = 0; pair < (count + 1) / 2; ++pair) {
      uint16_t both = nibble(pair, Field) | nibble(pair, Fields + Field) << 8;
      std::memcpy(bytes + 2 * pair, &both, sizeof(both));
    }
  });
}

static void lookUp(Simd simd, const Digit &digit, uint8_t *bytes,
                   int64_t count) {
  Table table;
  std::memcpy(&table, digit.bytes.data(), sizeof(table));
  withSet(simd, [=]<typename Set>(Set) NPU_INLINE {
    typename Set::Sums vector;
    for (int64_t n = 0; n < count; n += sizeof(vector)) {
      std::memcpy(&vector, bytes + n, sizeof(vector));
      Set::lookUp(vector &= 0x0f0f0f0f, table);
      std::memcpy(bytes + n, &vector, sizeof(vector));
    }
  });
}

static void extractFromWords(const Format &format, const Digit &digit,
                             const uint8_t *run, int64_t count,
                             uint8_t *bytes) {
  std::array<Word, 512> block;
  for (int64_t first = 0; first < count; first += block.size()) {
    auto words = llvm::MutableArrayRef<Word>(block).take_front(count - first);
    unpack(format, run, first, words);
    for (Word word : words)
      *bytes++ = digit.bytes[word >> (8 * digit.field) & 0xff];
  }
}

void fast::extractDigit(Simd simd, const Format &format, const Digit &digit,
                        const uint8_t *run, int64_t count, uint8_t *bytes) {
  bool isNibble = digit.bits == 4;
  if (format.isPower() && !isNibble)
    return extractFromWords(format, digit, run, count, bytes);

  unsigned width = format.elementBits();
  constexpr std::array ofThree = {extractPairs<3, 0>, extractPairs<3, 1>,
                                  extractPairs<3, 2>};
  auto extractWhole =
      width == 8 ? extractField<uint8_t> : extractField<uint16_t>;
  if (width == 4)
    extractPairs<1, 0>(simd, run, count, bytes);
  else if (width == 12)
    ofThree[digit.field](simd, run, count, bytes);
  else
    extractWhole(simd, run, count, digit.field * digit.bits,
                 isNibble ? 0 : digit.bias, bytes);
  if (isNibble)
    lookUp(simd, digit, bytes, count);
}

void fast::addDigit(Simd simd, const Digit &digit, const Limb &limb,
                    const uint8_t *bytes, int64_t count, int16_t *values) {
  // A signed byte is an unsigned one with its highest bit flipped, less 128.
  uint8_t flip = digit.bias == 0 && digit.range.least < 0 ? 128 : 0;
  withSimd(
      simd, [=, bias = digit.bias + flip, rise = digit.shift - limb.shift] {
        for (int64_t n = 0; n < count; ++n)
          values[n] +=
              static_cast<int16_t>(((bytes[n] ^ flip) - bias) << (rise & 15));
      });
}

void fast::extractLimb(Simd simd, const Format &format, const Limb &limb,
                       bool asWords, const uint8_t *run, int64_t count,
                       uint8_t *plane, uint8_t *room) {
  if (!asWords)
    return extractDigit(simd, format, limb.digits[0], run, count, plane);
  std::memset(plane, 0, count * sizeof(int16_t));
  for (const Digit &digit : limb.digits) {
    extractDigit(simd, format, digit, run, count, room);
    addDigit(simd, digit, limb, room, count,
             reinterpret_cast<int16_t *>(plane));
  }
}
