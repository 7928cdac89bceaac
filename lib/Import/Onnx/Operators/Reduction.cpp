// Reductions, running sums and selection of the largest elements.
#include "Onnx/Table.h"

namespace npu::frontend {

using Axes = ArrayRef<int64_t>;

template <Expr (*function)(const Expr &, Axes)>
static Expr reduction(Node &n) {
  Shape axes = n.attributeOrInput("axes", 1).value_or(Shape());
  if (!n.getFlag("noop_with_empty_axes") && axes.empty())
    axes = identityOrder(n[0].rank());
  Expr result = function(n[0], axes);
  return n.getFlag("keepdims", true) ? result : squeeze(result, axes);
}

template <ReduceKind kind>
static Expr extreme(const Expr &x, Axes axes) {
  return reduce(kind, x, axes);
}

static Expr sumOfSizes(const Expr &x, Axes axes) { return sum(abs(x), axes); }
static Expr sumOfSquares(const Expr &x, Axes axes) { return sum(x * x, axes); }
static Expr norm(const Expr &x, Axes axes) { return sqrt(sum(x * x, axes)); }
static Expr logSum(const Expr &x, Axes axes) { return log(sum(x, axes)); }

static Expr logSumExp(const Expr &x, Axes axes) {
  Expr rows = storedForReducing(convert(x, float32), axes);
  // Finite, so that taking it from an infinity gives no NaN.
  double most = std::numeric_limits<float>::max();
  Expr peak = clamp(reduce(ReduceKind::Max, rows, axes), -most, most);
  return convert(log(sum(exp(rows - peak), axes)) + peak, x.type());
}

template <ReduceKind kind>
static Expr position(Node &n) {
  int64_t axis = n.getInt("axis", 0);
  Expr index = argReduce(kind, n[0], axis, n.getFlag("select_last_index"))
                   .retyped(int64);
  return n.getFlag("keepdims", true) ? index : squeeze(index, axis);
}

/// A Hillis-Steele scan: each round doubles the number of elements that every
/// position has combined.
template <VectorOp op>
static Expr cumulative(Node &n) {
  Expr x = n[0];
  int64_t axis = x.axis(n.integer(1));
  int64_t direction = n.getFlag("reverse") ? -1 : 1;
  auto shifted = [&](int64_t distance) {
    return pad(x, axis, distance * direction, -distance * direction,
               op == VectorOp::Mul ? 1 : 0);
  };
  if (n.getFlag("exclusive"))
    x = shifted(1);
  for (int64_t distance = 1; distance < x.size(axis); distance *= 2)
    x = map(op, {x, shifted(distance)});
  return x;
}

static Exprs topK(Node &n) {
  int64_t axis = n[0].axis(n.getInt("axis", -1)), size = n[0].size(axis);
  int64_t count = n.opset() < 10 ? n.getInt("k") : n.integer(1);
  if (count < 1 || count > size)
    refuse("expected k from 1 to {0}, got {1}", size, count);
  checkSteps(count);
  n.ignore({"sorted"});
  ReduceKind kind =
      n.getFlag("largest", true) ? ReduceKind::Max : ReduceKind::Min;
  Expr x = storedForReducing(n[0], axis);
  Expr index = n.graph().iota(size, axis, x.rank());
  Expr worst = reduce(
      kind == ReduceKind::Max ? ReduceKind::Min : ReduceKind::Max, x, axis);
  Expr isFree = n.graph().full({}, 1, boolean);
  Exprs values, indices;
  while (std::ssize(values) < count) {
    values.push_back(reduce(kind, where(isFree, x, worst), axis));
    indices.push_back(
        reduce(ReduceKind::Min,
               where(equal(x, values.back()) & isFree, index, size - 1), axis));
    isFree = where(equal(index, indices.back()), 0, isFree);
  }
  return {concat(values, axis), concat(indices, axis).retyped(int64)};
}

Family reductionOperators() {
  return {"Reductions",
          {{"ArgMax", position<ReduceKind::Max>},
           {"ArgMin", position<ReduceKind::Min>},
           {"CumProd", cumulative<VectorOp::Mul>},
           {"CumSum", cumulative<VectorOp::Add>},
           {"ReduceL1", reduction<sumOfSizes>},
           {"ReduceL2", reduction<norm>},
           {"ReduceLogSum", reduction<logSum>},
           {"ReduceLogSumExp", reduction<logSumExp>},
           {"ReduceMax", reduction<extreme<ReduceKind::Max>>},
           {"ReduceMean", reduction<mean>},
           {"ReduceMin", reduction<extreme<ReduceKind::Min>>},
           {"ReduceProd", reduction<product>},
           {"ReduceSum", reduction<sum>},
           {"ReduceSumSquare", reduction<sumOfSquares>},
           {"TopK", topK, "Reads its input `k` times."}}};
}

} // namespace npu::frontend
