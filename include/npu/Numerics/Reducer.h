// The staged reducer (U7, U8), and the arithmetic of pooling.
#pragma once

#include "npu/Numerics/VectorOp.h"

#include <vector>

namespace npu {

enum class ReduceKind : uint8_t { Sum, Max, Min };
constexpr auto enumNames(ReduceKind) { return std::array{"sum", "max", "min"}; }

struct ReducerShape {
  unsigned lanes;
  unsigned stages;
};

/// The value that leaves any other unchanged; for a float sum, minus zero.
/// T is float or int32_t.
template <typename T>
T identity(ReduceKind kind);

/// Reduces the segments of `values`, whose first element enters `firstLane`.
/// `ends` has an entry for each element, set where a segment ends, and `carry`
/// opens the first segment. Gives a result for each segment, and one more if
/// the last is unfinished. A segment's result does not depend on its
/// neighbours: to it, their lanes hold the identity. The carry stands for
/// earlier vectors, so a segment that is cut in two keeps its bits only where
/// the cut lies between vectors.
template <typename T>
std::vector<T>
reduceSegments(ReduceKind kind, ReducerShape shape, llvm::ArrayRef<T> values,
               llvm::ArrayRef<bool> ends, unsigned firstLane, T carry);

/// Takes one more tap into a pooling window, which starts from the identity
/// and meets its taps row by row, padding left out. Only sums are scaled.
inline float poolTap(ReduceKind kind, float pooled, float tap, float scale) {
  if (kind == ReduceKind::Sum)
    return __builtin_fmaf(tap, scale, pooled);
  return kind == ReduceKind::Max ? maximum(pooled, tap) : minimum(pooled, tap);
}

} // namespace npu
