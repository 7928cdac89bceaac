#include "Builder/Pieces.h"

namespace npu::frontend {

using Compute = llvm::function_ref<Expr(ArrayRef<Span>)>;

/// 32 KiB of floats. A few such tensors fit in the buffer of every preset, and
/// an instruction on one is far longer than its latency.
static constexpr int64_t pieceElements = 8192;
/// Past this for one formula, pieces grow instead, which bounds the time to
/// compile.
static constexpr int64_t mostOperators = 32768;
/// The last axis is cut at multiples of this, which are whole vectors and whole
/// bursts on every preset.
static constexpr int64_t shortestRun = 64;

/// Halves the longest axis again and again, which keeps halos small.
static Shape pieceOf(ArrayRef<int64_t> shape, ArrayRef<int64_t> largest,
                     int64_t mostPieces) {
  Shape piece(shape);
  while (true) {
    int64_t elements = 1, pieces = 1, longest = 0, half = 0;
    int64_t *cut = nullptr;
    for (auto [axis, size] : llvm::enumerate(piece)) {
      int64_t extent = size * largest[axis] / shape[axis];
      elements = llvm::SaturatingMultiply<uint32_t>(elements, extent);
      pieces *= llvm::divideCeilSigned(shape[axis], size);
      int64_t unit = axis + 1 == piece.size() ? shortestRun : 1;
      if (size > unit && extent > longest) {
        longest = extent;
        cut = &size;
        half = llvm::divideCeilSigned(size, 2 * unit) * unit;
      }
    }
    if (!cut || elements <= pieceElements || 2 * pieces > mostPieces)
      return piece;
    *cut = half;
  }
}

/// Joins the pieces whose boxes start with the spans in `box`.
static Expr joinPieces(ArrayRef<int64_t> shape, ArrayRef<int64_t> piece,
                       SmallVector<Span> box, Compute compute) {
  size_t axis = box.size();
  if (axis == shape.size())
    return compute(box).packed();
  SmallVector<Expr> parts;
  box.emplace_back();
  for (int64_t first = 0; first < shape[axis]; first += piece[axis]) {
    box.back() = {first, std::min(piece[axis], shape[axis] - first)};
    parts.push_back(joinPieces(shape, piece, box, compute));
  }
  return concat(parts, axis);
}

Expr inPieces(GraphBuilder &graph, ArrayRef<int64_t> shape,
              ArrayRef<int64_t> largest, int64_t steps, Compute compute) {
  // Pieces leave half of the limit on operators to the model itself.
  int64_t spare = limits::operators / 2 - graph.operatorCount();
  Shape piece = pieceOf(shape, largest, std::min(mostOperators, spare) / steps);
  return joinPieces(shape, piece, {}, compute);
}

} // namespace npu::frontend
