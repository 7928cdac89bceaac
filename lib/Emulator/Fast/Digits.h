// Splits any operand of the matrix unit into digits of a byte each, so that one
// kernel, unsigned bytes by signed bytes, serves every pair of formats.
#pragma once

#include "../Memories.h"

namespace npu::fast {

/// An element's integer is the sum of `(byte - bias) << shift` over its digits.
struct Digit {
  /// The term that it is part of.
  unsigned term = 0;
  /// Which of the element's fields, of `bits` each, it is taken from.
  unsigned field = 0;
  unsigned bits = 8;
  unsigned shift = 0;
  uint8_t bias = 0;
  /// The byte for each value of a 4-bit field, or else for each byte of a word.
  std::array<uint8_t, 256> bytes = {};
};

/// Unsigned bytes. Digits worth 2^accumulatorBits or more are left out.
llvm::SmallVector<Digit, 4> neuronDigits(const Format &format,
                                         int64_t accumulatorBits);
/// Signed bytes from -64 to 64, so that two products fit in 16 bits.
llvm::SmallVector<Digit, 4> weightDigits(const Format &format,
                                         int64_t accumulatorBits);

/// One digit of each element of a packed run. Both ends need Memories::slack.
void extractDigit(Simd simd, const Format &format, const Digit &digit,
                  const uint8_t *run, int64_t count, uint8_t *bytes);

} // namespace npu::fast
