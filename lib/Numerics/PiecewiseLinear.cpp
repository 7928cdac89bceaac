#include "npu/Numerics/PiecewiseLinear.h"

#include "npu/Numerics/VectorOp.h"

#include <cfloat>

#ifdef __x86_64__
#include <immintrin.h>
#endif

using namespace npu;

#ifdef __x86_64__
/// The loop below, with the segments in registers. That is three times as quick
/// as gathering them from memory. Gives the values that fill no vector.
NPU_AVX512 static llvm::MutableArrayRef<float>
applyInRegisters(const PiecewiseLinear &function,
                 llvm::MutableArrayRef<float> values) {
  constexpr size_t lanes = 16;
  using Floats __attribute__((ext_vector_type(lanes))) = float;
  using Table = std::array<Floats, PiecewiseLinear::segments / lanes>;
  auto slopes = __builtin_bit_cast(Table, function.slopes);
  auto intercepts = __builtin_bit_cast(Table, function.intercepts);
  float perUnit = function.segmentsPerUnit(), first = function.first;
  constexpr float last = PiecewiseLinear::segments - 1;
  for (; values.size() >= lanes; values = values.drop_front(lanes)) {
    Floats value = _mm512_loadu_ps(values.data());
    value = value < -FLT_MAX ? -FLT_MAX : value;
    value = value > FLT_MAX ? FLT_MAX : value;
    Floats index = __builtin_elementwise_floor(value * perUnit) - first;
    index = index > 0 ? index : 0;
    __m512i segment = _mm512_cvttps_epi32(index < last ? index : last);
    __mmask16 isUpper =
        _mm512_test_epi32_mask(segment, _mm512_set1_epi32(2 * lanes));
    std::array<Floats, 2> found;
    for (auto [own, table] :
         {std::pair(&found[0], &slopes), {&found[1], &intercepts}})
      *own = _mm512_mask_blend_ps(
          isUpper, _mm512_permutex2var_ps((*table)[0], segment, (*table)[1]),
          _mm512_permutex2var_ps((*table)[2], segment, (*table)[3]));
    _mm512_storeu_ps(values.data(), _mm512_fmadd_ps(value, found[0], found[1]));
  }
  return values;
}
#endif

void PiecewiseLinear::apply(llvm::MutableArrayRef<float> values,
                            Simd simd) const {
#ifdef __x86_64__
  if (simd == Simd::Avx512)
    values = applyInRegisters(*this, values);
#endif
  if (values.empty())
    return;
  withSimd(simd, [values, own = *this, perUnit = segmentsPerUnit()] {
    for (float &value : values) {
      // An infinity would give NaN on a flat segment.
      float finite = Clamp{-FLT_MAX, FLT_MAX}(value);
      int segment = own.segmentOf(finite, perUnit);
      value =
          __builtin_fmaf(finite, own.slopes[segment], own.intercepts[segment]);
    }
  });
}
