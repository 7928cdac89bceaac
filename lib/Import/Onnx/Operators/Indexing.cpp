// Gathers and masks.
#include "Onnx/Operators/Indexing.h"

namespace npu::frontend {

Expr fromStart(const Expr &indices, int64_t size) {
  Expr plain =
      requireWithin(indices, {-size, size - 1}, "indices").retyped(int32);
  if (plain.range().low >= 0)
    return plain;
  return where(plain < 0, plain + size, plain).within({0, size - 1});
}

Expr gather(const Expr &x, int64_t axis, const Expr &indices) {
  return take(x, axis, fromStart(indices, x.size(axis)));
}

static int64_t strideOf(const Expr &x, int64_t axis) {
  return elementCount(ArrayRef(x.shape()).drop_front(axis + 1));
}

void checkElementIndices(const Expr &x, int64_t axis, const Expr &indices) {
  for (int64_t other = 0; other < x.rank(); ++other)
    if (indices.rank() != x.rank() ||
        (other != x.axis(axis) && indices.size(other) > x.size(other)))
      refuse("indices of shape {0} do not fit data of shape {1}",
             str(indices.shape()), str(x.shape()));
}

Expr elementPositions(const Expr &x, int64_t axis, const Expr &indices) {
  axis = x.axis(axis);
  checkElementIndices(x, axis, indices);
  Expr base = x.graph().full({}, 0, int32);
  for (int64_t other = 0; other < x.rank(); ++other)
    if (other != axis)
      base = base + x.graph().iota(indices.size(other), other, x.rank()) *
                        strideOf(x, other);
  return fromStart(indices, x.size(axis)) * strideOf(x, axis) + base;
}

Expr gatherElements(const Expr &x, int64_t axis, const Expr &indices) {
  return take(x.reshape(-1), 0, elementPositions(x, axis, indices));
}

GatheredRows::GatheredRows(const Expr &x, const Expr &indices,
                           int64_t batchAxes) {
  int64_t end = batchAxes + indices.size(-1);
  ArrayRef<int64_t> batch = ArrayRef(x.shape()).take_front(batchAxes);
  if (batchAxes < 0 || batchAxes >= indices.rank() || end > x.rank() ||
      batch != ArrayRef(indices.shape()).take_front(batchAxes))
    refuse("indices of shape {0} do not fit data of shape {1}",
           str(indices.shape()), str(x.shape()));
  table = x.reshape(join({-1, ArrayRef(x.shape()).drop_front(end)}));
  index = x.graph()
              .iota(elementCount(batch), 0, 1)
              .reshape(join({batch, Shape(indices.rank() - 1 - batchAxes, 1)}));
  for (int64_t axis = batchAxes; axis < end; ++axis)
    index = index * x.size(axis) +
            fromStart(pick(indices, -1, axis - batchAxes), x.size(axis));
}

static Expr gatherNd(Node &n) {
  GatheredRows rows(n[0], n[1], n.getInt("batch_dims", 0));
  return take(rows.table, 0, rows.index);
}

static Expr reverseSequence(Node &n) {
  Expr x = n[0];
  int64_t time = x.axis(n.getInt("time_axis", 0));
  Expr lengths =
      along(requireWithin(n[1], {0, x.size(time)}, "lengths").retyped(int32), x,
            n.getInt("batch_axis", 1));
  Expr step = n.graph().iota(x.size(time), time, x.rank());
  Expr source = where(step < lengths, lengths - 1 - step, step);
  return gatherElements(x, time, broadcast(source, x.shape()));
}

static Expr oneHot(Node &n) {
  int64_t depth = n.integer(1);
  int64_t axis = n.getInt("axis", -1);
  Expr index = unsqueeze(convert(n[0], int32), axis);
  Expr isHot = equal(where(index < 0, index + depth, index),
                     n.graph().iota(depth, index.axis(axis), index.rank()));
  return where(isHot, pick(n[2], 0, 1), pick(n[2], 0, 0));
}

static Expr trilu(Node &n) {
  Expr x = n[0];
  Expr diagonal =
      n.graph().iota(x.size(-1), 1, 2) - n.graph().iota(x.size(-2), 0, 2);
  Expr k = n.has(1) ? n[1].reshape({}) : n.graph().full({}, 0, int32);
  return where(n.getFlag("upper", true) ? diagonal >= k : diagonal <= k, x, 0);
}

/// The row-major positions of a constant's elements that are not zero.
static Expr nonZeroPositions(const Expr &x) {
  if (!x.isConstant())
    refuse("its result has a data-dependent shape");
  Shape positions;
  for (auto [position, value] : llvm::enumerate(x.values()))
    if (value != 0)
      positions.push_back(position);
  return x.graph().list(positions);
}

static Expr nonZero(Node &n) {
  Expr x = n[0].rank() == 0 ? n[0].reshape(1) : n[0];
  Expr rest = nonZeroPositions(x);
  Exprs indices;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    indices.push_back(rest / strideOf(x, axis));
    rest = rest - indices.back() * strideOf(x, axis);
  }
  return stack(indices, 0);
}

static Expr compress(Node &n) {
  Expr x = n.hasAttribute("axis") ? n[0] : n[0].reshape(-1);
  return gather(x, n.getInt("axis", 0), nonZeroPositions(n[1]));
}

Family indexingOperators() {
  constexpr StringRef selects =
      "Of a constant mask; the result's shape is otherwise data-dependent.";
  return {"Indexing",
          {{"Compress", compress, selects},
           {"Gather",
            [](Node &n) { return gather(n[0], n.getInt("axis", 0), n[1]); }},
           {"GatherElements",
            [](Node &n) {
              return gatherElements(n[0], n.getInt("axis", 0), n[1]);
            }},
           {"GatherND", gatherNd},
           {"NonZero", nonZero, selects},
           {"OneHot", oneHot},
           {"ReverseSequence", reverseSequence},
           {"Trilu", trilu}}};
}

} // namespace npu::frontend
