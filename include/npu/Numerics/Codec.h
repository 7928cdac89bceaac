// Conversion between values, words and packed memory (N1 to N5).
#pragma once

#include "npu/Numerics/Format.h"
#include "npu/Numerics/Simd.h"

#include <cmath>

namespace npu {

/// Every NaN becomes the one quiet NaN, since processors differ in which they
/// give.
NPU_INLINE inline Word encodeFloat(float value) {
  return value == value ? llvm::bit_cast<Word>(value) : 0x7fc00000;
}

/// Conversion to and from one fixed-point format (N5), for inner loops.
struct FixedPoint {
  explicit FixedPoint(const Format &format);

  NPU_INLINE Word encode(float value) const {
    float scaled = value == value ? value * scale : 0;
    scaled = scaled > least ? scaled : least;
    scaled = scaled < greatest ? scaled : greatest;
    // This sum rounds half to even, and has the integer in its low bits.
    constexpr float rounder = 0x1.8p23F;
    return llvm::bit_cast<Word>(scaled + rounder) -
           llvm::bit_cast<Word>(rounder);
  }
  NPU_INLINE float decode(Word word) const {
    return static_cast<float>(static_cast<int32_t>(word)) * unit;
  }

  float scale, unit;
  /// The range of the integer, or of the sum of its terms.
  float least, greatest;
};

/// The sum of the squares of how far values lie outside a range. NaNs lie
/// inside.
double squaresBeyond(Simd simd, llvm::ArrayRef<float> values, float low,
                     float high);

/// What conversions to a fixed or power format lost by saturating.
struct Excess {
  /// The format's highest value.
  float high = 0;
  /// The sum of the squares of what was lost, and the values converted.
  double squares = 0, count = 0;
};

/// Converts to and from one format. Making one prepares look-up tables, so
/// keep it for many elements.
class Codec {
public:
  /// It adds to `excess`, if there is one, whatever it encodes.
  explicit Codec(Format format, Simd simd = bestSimd(),
                 Excess *excess = nullptr);

  const Format &getFormat() const { return format; }
  Simd getSimd() const { return simd; }
  /// Where a fixed or power format saturates. Other formats give infinities.
  float lowest() const { return low; }
  float highest() const { return high; }
  /// Adds to the excess, for a caller that encodes the values itself.
  void noteExcess(llvm::ArrayRef<float> values) const;

  /// Fixed and power by N5 and N3, each term from what the earlier ones left
  /// over; int32 truncates and saturates, and NaN gives zero.
  Word encode(float value) const;
  void encode(llvm::ArrayRef<float> values,
              llvm::MutableArrayRef<Word> words) const;

  /// Terms are added in float32, first term first.
  float decode(Word word) const;
  void decode(llvm::ArrayRef<Word> words,
              llvm::MutableArrayRef<float> values) const;

  /// A fixed or power value in units of 2^unitExponent(), modulo 2^64. The
  /// matrix unit sums products of these (N6).
  int64_t toInteger(Word word) const;
  /// Whether one term of a fixed or power word is zero.
  bool isZeroTerm(Word word, unsigned term) const;

private:
  /// A magnitude that a term can take.
  struct Level {
    /// The bits of the least float32 that converts to this level or a higher.
    uint32_t threshold;
    Word code;
    float magnitude;
  };
  struct Term {
    /// In ascending order; the first has the threshold 0.
    llvm::SmallVector<Level, 8> levels;
    /// By code.
    llvm::SmallVector<float, 8> magnitudes;
    llvm::SmallVector<uint64_t, 8> integers;
  };

  Term prepareTerm(const CodingTable &table) const;
  void encodePower(llvm::ArrayRef<float> values, Word *words) const;
  void encodeFixedTerms(llvm::ArrayRef<float> values, Word *words) const;

  Format format;
  Simd simd;
  FixedPoint fixed;
  llvm::SmallVector<Term, 1> terms;
  float low = -INFINITY, high = INFINITY;
  Excess *excess;
};

/// Writes a packed run of format.bytesFor(words.size()) bytes, lowest bits
/// first. A term has its code below its sign field, whose bits are all equal;
/// the bits that fill the last byte are zero.
void pack(const Format &format, llvm::ArrayRef<Word> words, uint8_t *run);
/// Reads elements of a packed run, from element `first` on.
void unpack(const Format &format, const uint8_t *run, uint64_t first,
            llvm::MutableArrayRef<Word> words);

} // namespace npu
