// The vector unit's float32 arithmetic, without the conversions around it.
#pragma once

#include "npu/Numerics/VectorOp.h"

namespace npu {

/// `a[n] = clamp(op(a[n], b[n], c[n]))`. It reads only the operands that `op`
/// has, and leaves NaNs for the encoder to make alike.
void applyInPlace(Simd simd, VectorOp op, llvm::MutableArrayRef<float> a,
                  const float *b, const float *c, Clamp clamp);

} // namespace npu
