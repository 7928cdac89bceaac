// Conversion between values, words and packed memory (N1 to N5).
#pragma once

#include "npu/Numerics/Format.h"

namespace npu {

/// Converts to and from one format. Making one prepares look-up tables, so
/// keep it for many elements.
class Codec {
public:
  explicit Codec(Format format);

  const Format &getFormat() const { return format; }

  /// Fixed and power by N5 and N3, each term from what the earlier ones left
  /// over; int32 truncates and saturates, and NaN gives zero.
  Word encode(float value) const;
  void encode(llvm::ArrayRef<float> values,
              llvm::MutableArrayRef<Word> words) const;

  /// Power terms are added in float32, first term first.
  float decode(Word word) const;
  void decode(llvm::ArrayRef<Word> words,
              llvm::MutableArrayRef<float> values) const;

  /// A fixed or power value in units of 2^unitExponent(), modulo 2^64. The
  /// matrix unit sums products of these (N6).
  int64_t toInteger(Word word) const;
  /// Whether one term of a power word is zero.
  bool isZeroTerm(Word word, unsigned term) const;

private:
  Format format;
};

/// Writes a packed run of format.bytesFor(words.size()) bytes, lowest bits
/// first. A term has its code below its sign field, whose bits are all equal;
/// the bits that fill the last byte are zero.
void pack(const Format &format, llvm::ArrayRef<Word> words, uint8_t *run);
/// Reads elements of a packed run, from element `first` on.
void unpack(const Format &format, const uint8_t *run, uint64_t first,
            llvm::MutableArrayRef<Word> words);

} // namespace npu
