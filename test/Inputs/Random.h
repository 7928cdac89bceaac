// Seeded choices for property tests, the same with every standard library.
#pragma once

#include "npu/Numerics/Format.h"
#include "npu/Numerics/Simd.h"

#include <random>

namespace npu::test {

class Random {
public:
  explicit Random(uint64_t seed) : bits(seed) {}

  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % (high - low + 1));
  }
  float real(float low, float high) {
    return low + (high - low) * 0x1p-24F * static_cast<float>(bits() >> 40);
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  template <NamedEnum E>
  E pick() {
    return static_cast<E>(between(0, enumNames(E{}).size() - 1));
  }

  /// Exponents lie within `spread` of zero, in any order and with any repeats.
  CodingTable table(unsigned codeBits, int spread) {
    CodingTable table;
    for (int code = 0; code < 1 << codeBits; ++code)
      table.exponents.push_back(oneIn(6) ? CodingTable::zero
                                         : between(-spread, spread));
    return table;
  }
  Format fixed() {
    return Format::fixed(pick({8, 8, 16}), oneIn(2), between(-1, 7));
  }
  /// Weights that only a multiplier cell of that width takes.
  Format fixedTerms(unsigned bits) {
    return Format::fixed(bits, true, between(-1, 7))
        .withTerms(between(bits / 4, maxFixedBits / bits));
  }
  /// Half are `power4`, which has the engines' quickest paths.
  Format power(int spread) {
    unsigned codeBits = oneIn(2) ? 3 : between(2, 7);
    Format format = Format::power(codeBits + (oneIn(4) ? between(2, 9) : 1), {},
                                  between(-2, 4), pick<Rounding>());
    for (int64_t terms = pick({1, 1, 2, 3, 4}); terms > 0; --terms)
      format.tables.push_back(table(codeBits, spread));
    return format;
  }

private:
  std::mt19937_64 bits;
};

/// The instruction sets that this processor has.
inline llvm::SmallVector<Simd> allSimd() {
  llvm::SmallVector<Simd> sets;
  for (Simd simd : {Simd::Portable, Simd::Avx2, Simd::Avx512})
    if (simd <= bestSimd())
      sets.push_back(simd);
  return sets;
}

} // namespace npu::test
