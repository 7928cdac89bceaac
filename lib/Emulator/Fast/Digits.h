// Splits any operand of the matrix unit into digits of a byte each, and joins
// those into limbs as wide as the kernel takes.
#pragma once

#include "../Memories.h"

namespace npu::fast {

/// Both ends are included.
struct Range {
  int64_t least = 0, most = 0;

  int64_t magnitude() const { return std::max(-least, most); }
};
inline constexpr Range wordRange = {INT16_MIN, INT16_MAX};

/// An element's integer is the sum of `(byte - bias) << shift` over its digits.
struct Digit {
  /// The term that it is part of.
  unsigned term = 0;
  /// Which of the element's fields, of `bits` each, it is taken from.
  unsigned field = 0;
  unsigned bits = 8;
  unsigned shift = 0;
  uint8_t bias = 0;
  /// Of `byte - bias`. With no bias, a byte that may be negative is signed.
  Range range = {};
  /// The byte for each value of a 4-bit field, or else for each byte of a word.
  std::array<uint8_t, 256> bytes = {};
};

/// Some digits added up, in units of 2^shift.
struct Limb {
  unsigned shift;
  std::vector<Digit> digits;
  Range range;
  /// What a limb that is one digit, and is left as a byte, has too much.
  uint8_t bias = 0;
};

/// Unsigned bytes. Digits worth 2^accumulatorBits or more are left out.
llvm::SmallVector<Digit, 4> neuronDigits(const Format &format,
                                         int64_t accumulatorBits);
/// Signed bytes from -64 to 64.
llvm::SmallVector<Digit, 4> weightDigits(const Format &format,
                                         int64_t accumulatorBits);

/// No element's integer is larger.
double magnitudeOf(llvm::ArrayRef<Digit> digits);
/// As few limbs as stay within a range, which holds any one digit.
std::vector<Limb> joinDigits(llvm::ArrayRef<Digit> digits, Range range);
std::vector<Limb> asLimbs(llvm::ArrayRef<Digit> digits);

/// One digit of each element of a packed run. Both ends need Memories::slack.
void extractDigit(Simd simd, const Format &format, const Digit &digit,
                  const uint8_t *run, int64_t count, uint8_t *bytes);
/// Adds those bytes to the values of the digit's limb.
void addDigit(Simd simd, const Digit &digit, const Limb &limb,
              const uint8_t *bytes, int64_t count, int16_t *values);
/// Both steps, for a limb of words, or the first for a limb that is one digit.
/// `room` holds a byte for each element.
void extractLimb(Simd simd, const Format &format, const Limb &limb,
                 bool asWords, const uint8_t *run, int64_t count,
                 uint8_t *plane, uint8_t *room);

} // namespace npu::fast
