// Asks the processor which instruction sets it has. Highway could dispatch
// instead, but its version 1.0, which Debian 12 has, lacks VNNI's dot products.
// Without those and AVX-512, the ResNets take 1.9 times as long to emulate.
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
