// Between real values and the integers of a model that is already quantized.
#pragma once

#include "Onnx/Table.h"

namespace npu::frontend {

/// Which elements each scale and zero point is for.
struct Granularity {
  int64_t axis = 1;
  int64_t block = 0;

  /// The scales or zero points, shaped to broadcast to `x`.
  Expr spread(const Expr &values, const Expr &x) const;
};

inline constexpr Scalar uint8{Scalar::Unsigned, 8};

/// The integers as floats, less their zero point, which may be null in all
/// these.
Expr centred(const Expr &q, const Expr &zero, Granularity by);
Expr dequantize(const Expr &q, const Expr &scale, const Expr &zero,
                Granularity by = {});
/// The scale and the zero point are floats that broadcast to `x`.
Expr quantize(const Expr &x, const Expr &scale, const Expr &zero, Scalar type);

} // namespace npu::frontend
