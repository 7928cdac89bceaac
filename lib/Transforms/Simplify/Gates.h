// Rules for a tensor that is multiplied by a function of itself, as in SiLU and
// GELU. Each rewrites that multiplication, and says whether it did.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

namespace npu::simplify {

/// A sigmoid is `(tanh(x / 2) + 1) / 2`, with one slow operation in place of
/// two. Its error is then absolute, about 2^-25, so below -17 it gives 0.
bool gateByTanh(ElementwiseOp op);

/// `x * (f(u) + 1) * a` with `u = x * c` is `(u * f(u) + u) * (a / c)`. Both
/// factors then fold into the products around.
bool shortenGate(ElementwiseOp op);

} // namespace npu::simplify
