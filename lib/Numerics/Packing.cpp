// Words to and from packed runs in memory (N1).
#include "npu/Numerics/Codec.h"

#include <cstring>

using namespace npu;
using llvm::ArrayRef;
using llvm::MutableArrayRef;

static_assert(llvm::endianness::native == llvm::endianness::little,
              "the machine's memory is read as the host's own integers");

template <typename T>
static void packWhole(ArrayRef<Word> words, uint8_t *run) {
  withSimd(bestSimd(), [=] {
    for (size_t n = 0; n < words.size(); ++n) {
      auto element = static_cast<T>(words[n]);
      std::memcpy(run + n * sizeof(T), &element, sizeof(T));
    }
  });
}

template <typename T>
static void unpackWhole(const uint8_t *run, MutableArrayRef<Word> words) {
  withSimd(bestSimd(), [=] {
    for (size_t n = 0; n < words.size(); ++n) {
      T element;
      std::memcpy(&element, run + n * sizeof(T), sizeof(T));
      words[n] = static_cast<Word>(int64_t{element});
    }
  });
}

/// Two elements of 4-bit terms fill `Terms` bytes.
template <unsigned Terms>
static void packPairs(ArrayRef<Word> words, Word codeMask, uint8_t *run) {
  auto join = [codeMask](Word word) {
    Word element = 0;
    for (unsigned term = 0; term < Terms; ++term, word >>= 8)
      element |= ((word & codeMask) | (word & 0x80 ? 0xf & ~codeMask : 0))
                 << (4 * term);
    return element;
  };
  withSimd(bestSimd(), [=] {
    for (size_t n = 0; n < words.size() / 2; ++n) {
      Word pair = join(words[2 * n]) | join(words[2 * n + 1]) << (4 * Terms);
      std::memcpy(run + n * Terms, &pair, Terms);
    }
  });
}

static void packTerms(const Format &format, ArrayRef<Word> words,
                      uint8_t *run) {
  unsigned bits = format.bits, terms = format.terms();
  Word codeMask = format.codes() - 1;
  if (bits == 4) {
    constexpr std::array ways = {packPairs<1>, packPairs<2>, packPairs<3>,
                                 packPairs<4>};
    ways[terms - 1](words, codeMask, run);
    run += words.size() / 2 * terms;
    words = words.take_back(words.size() % 2);
  }
  Word signField = ((1U << bits) - 1) & ~codeMask;
  Word pending = 0;
  unsigned pendingBits = 0;
  for (Word word : words)
    for (unsigned term = 0; term < terms; ++term, word >>= 8) {
      pending |= ((word & codeMask) | (word & 0x80 ? signField : 0))
                 << pendingBits;
      for (pendingBits += bits; pendingBits >= 8; pendingBits -= 8) {
        *run++ = static_cast<uint8_t>(pending);
        pending >>= 8;
      }
    }
  if (pendingBits > 0)
    *run = static_cast<uint8_t>(pending);
}

/// The sign is the highest bit of its field.
static void unpackTerms(const Format &format, const uint8_t *run,
                        uint64_t first, MutableArrayRef<Word> words) {
  if (words.empty())
    return;
  unsigned bits = format.bits, terms = format.terms();
  Word codeMask = format.codes() - 1;
  uint64_t firstBit = first * format.elementBits();
  run += firstBit / 8;
  Word pending = *run++ >> (firstBit % 8);
  unsigned pendingBits = 8 - firstBit % 8;
  for (Word &result : words) {
    Word word = 0;
    for (unsigned term = 0; term < terms; ++term) {
      for (; pendingBits < bits; pendingBits += 8)
        pending |= Word{*run++} << pendingBits;
      Word sign = (pending >> (bits - 1)) & 1;
      word |= ((pending & codeMask) | sign << 7) << (8 * term);
      pending >>= bits;
      pendingBits -= bits;
    }
    result = word;
  }
}

void npu::pack(const Format &format, ArrayRef<Word> words, uint8_t *run) {
  if (format.isPacked())
    packTerms(format, words, run);
  else if (format.bits == 8)
    packWhole<uint8_t>(words, run);
  else if (format.bits == 16)
    packWhole<uint16_t>(words, run);
  else
    packWhole<Word>(words, run);
}

void npu::unpack(const Format &format, const uint8_t *run, uint64_t first,
                 MutableArrayRef<Word> words) {
  if (format.isPacked())
    return unpackTerms(format, run, first, words);
  run += format.bytesFor(first);
  if (format.bits == 8)
    (format.isSigned ? unpackWhole<int8_t> : unpackWhole<uint8_t>)(run, words);
  else if (format.bits == 16)
    (format.isSigned ? unpackWhole<int16_t> : unpackWhole<uint16_t>)(run,
                                                                     words);
  else
    unpackWhole<Word>(run, words);
}
