// Compiles a loop for each instruction set, and picks one at run time.
#pragma once

#include "npu/Support/EnumNames.h"

#include <cstdint>

/// For what a loop under withSimd calls: left out of line, it would be compiled
/// for the portable set alone.
#define NPU_INLINE __attribute__((always_inline))

#ifdef __x86_64__
#define NPU_AVX2 __attribute__((target("avx2,fma")))
#define NPU_AVX512                                                             \
  __attribute__((                                                              \
      target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni"),        \
      min_vector_width(512)))
#else
#define NPU_AVX2
#define NPU_AVX512
#endif

namespace npu {

/// All give the same bits. Avx2 includes FMA, and Avx512 includes VNNI.
enum class Simd : uint8_t { Portable, Avx2, Avx512 };
constexpr auto enumNames(Simd) {
  return std::array{"portable", "avx2", "avx512"};
}

/// The widest that this processor has. It also has all before that one.
Simd bestSimd();

namespace detail {
__attribute__((flatten)) NPU_AVX2 void runAvx2(auto body) { body(); }
__attribute__((flatten)) NPU_AVX512 void runAvx512(auto body) { body(); }
} // namespace detail

/// Runs `body`, compiled for `simd`. Capture by value, or else the optimizer
/// must assume that stores change the captures.
void withSimd(Simd simd, auto body) {
  if (simd == Simd::Avx512)
    detail::runAvx512(body);
  else if (simd == Simd::Avx2)
    detail::runAvx2(body);
  else
    body();
}

} // namespace npu
