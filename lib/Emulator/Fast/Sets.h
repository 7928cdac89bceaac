// The operations that each instruction set spells in its own way.
#pragma once

#include "Fast.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace npu::fast {

using Table = VectorOf<uint8_t, 16>;

// `dotBytes` adds four products of unsigned by signed bytes to each sum, and
// `dotWords` two of signed 16-bit words.
// `lookUp` replaces each byte, which is below 16, by that entry of a table.
// Vectors are passed by reference, as the sets disagree on how to pass values.

struct Portable {
  static constexpr int lanes = 4, rows = 4;
  using Sums = VectorOf<int32_t, lanes>;

  static void dotBytes(Sums &sums, const Sums &neurons, const Sums &weights) {
    using Halves = VectorOf<int16_t, 2 * lanes>;
    auto n = __builtin_bit_cast(Halves, neurons);
    auto w = __builtin_bit_cast(Halves, weights);
    Halves pairs = (n & 0xff) * (w << 8 >> 8) + (n >> 8 & 0xff) * (w >> 8);
    auto both = __builtin_bit_cast(Sums, pairs);
    sums += (both << 16 >> 16) + (both >> 16);
  }
  static void dotWords(Sums &sums, const Sums &neurons, const Sums &weights) {
    sums += (neurons << 16 >> 16) * (weights << 16 >> 16) +
            (neurons >> 16) * (weights >> 16);
  }
  static void lookUp(Sums &nibbles, const Table &table) {
    auto bytes = __builtin_bit_cast(std::array<uint8_t, sizeof(Sums)>, nibbles);
    for (uint8_t &byte : bytes)
      byte = table[byte];
    nibbles = __builtin_bit_cast(Sums, bytes);
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr int lanes = 8, rows = 4;
  using Sums = VectorOf<int32_t, lanes>;

  NPU_AVX2 static void dotBytes(Sums &sums, const Sums &neurons,
                                const Sums &weights) {
    sums += Sums(_mm256_madd_epi16(
        _mm256_maddubs_epi16(__m256i(neurons), __m256i(weights)),
        _mm256_set1_epi16(1)));
  }
  NPU_AVX2 static void dotWords(Sums &sums, const Sums &neurons,
                                const Sums &weights) {
    sums += Sums(_mm256_madd_epi16(__m256i(neurons), __m256i(weights)));
  }
  NPU_AVX2 static void lookUp(Sums &nibbles, const Table &table) {
    nibbles = Sums(_mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(__m128i(table)), __m256i(nibbles)));
  }
};

struct Avx512 {
  static constexpr int lanes = 16, rows = 8;
  using Sums = VectorOf<int32_t, lanes>;

  NPU_AVX512 static void dotBytes(Sums &sums, const Sums &neurons,
                                  const Sums &weights) {
    sums = Sums(
        _mm512_dpbusd_epi32(__m512i(sums), __m512i(neurons), __m512i(weights)));
  }
  NPU_AVX512 static void dotWords(Sums &sums, const Sums &neurons,
                                  const Sums &weights) {
    // Left to itself, the compiler splits this into two slower instructions.
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(neurons), "v"(weights));
  }
  NPU_AVX512 static void lookUp(Sums &nibbles, const Table &table) {
    nibbles = Sums(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(__m128i(table)),
                                       __m512i(nibbles)));
  }
};
#endif

/// Runs `body(set)`, compiled for that set.
void withSet([[maybe_unused]] Simd simd, auto body) {
#ifdef __x86_64__
  if (simd == Simd::Avx512)
    return detail::runAvx512([=] { body(Avx512()); });
  if (simd == Simd::Avx2)
    return detail::runAvx2([=] { body(Avx2()); });
#endif
  body(Portable());
}

} // namespace npu::fast
