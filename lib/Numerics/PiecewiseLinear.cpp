#include "npu/Numerics/PiecewiseLinear.h"

#include "npu/Numerics/VectorOp.h"

#include <cfloat>

using namespace npu;

void PiecewiseLinear::apply(llvm::MutableArrayRef<float> values,
                            Simd simd) const {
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
