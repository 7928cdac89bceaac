// Asks the processor which instruction sets it has.
#include "npu/Numerics/Simd.h"

npu::Simd npu::bestSimd() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vnni") &&
      __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return Simd::Avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return Simd::Avx2;
#endif
  return Simd::Portable;
}
