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

namespace {
/// Running sums or products along an axis.
struct Scan {
  VectorOp op;
  bool isReversed;

  double identity() const { return op == VectorOp::Mul ? 1 : 0; }

  Expr shifted(const Expr &x, int64_t axis, int64_t distance) const {
    int64_t low = isReversed ? -distance : distance;
    return pad(x, axis, low, -low, identity());
  }

  Expr operator()(const Expr &x, int64_t axis) const {
    // Below this, the steps of a block are too short to hide their latency.
    constexpr int64_t leastForBlocks = 4096;
    if (x.count() < leastForBlocks || x.size(axis) <= 2)
      return byDoubling(x, axis);
    Shape order = x.order(), stored = permuted(x.shape(), order);
    int64_t outer =
        elementCount(ArrayRef(stored).take_front(inverted(order)[axis]));
    return byBlocks(
               x.transpose(order).reshape({outer, x.size(axis), -1}).packed())
        .reshape(stored)
        .transpose(inverted(order));
  }

  /// A Hillis-Steele scan: each round doubles the number of elements that every
  /// position has combined.
  Expr byDoubling(Expr x, int64_t axis) const {
    for (int64_t distance = 1; distance < x.size(axis); distance *= 2)
      x = map(op, {x, shifted(x, axis, distance)});
    return x;
  }

  /// Along the middle one of three axes. It steps through all blocks of that
  /// axis at once, and then gives each the total of those before it.
  Expr byBlocks(const Expr &x) const {
    // A side of the transposer's square on `edge` (T7).
    constexpr int64_t side = 32;
    int64_t outer = x.size(0), size = x.size(1), inner = x.size(2);
    int64_t length = std::min(size, side);
    int64_t blocks = llvm::divideCeilSigned(size, length);
    // Each step needs long runs, which the blocks give if the last axis cannot.
    Shape order = inner < side ? Shape{1, 2, 0} : Shape{0, 1, 2};
    Shape back = inverted(order);
    Expr steps = pad(x, 1, 0, blocks * length - size, identity())
                     .reshape({-1, length, inner})
                     .transpose(order)
                     .packed();
    Exprs partial(length);
    Expr total;
    for (int64_t n = 0; n < length; ++n) {
      int64_t at = isReversed ? length - 1 - n : n;
      Expr next = slice(steps, back[1], {at, 1});
      partial[at] = total = total ? map(op, {total, next}) : next;
    }
    auto inBlocks = [&](const Expr &y) {
      return y.transpose(back).packed().reshape({outer, blocks, -1, inner});
    };
    Expr y = inBlocks(concat(partial, back[1]));
    if (blocks > 1)
      y = map(op, {y, (*this)(shifted(inBlocks(total), 1, 1), 1)});
    return slice(y.reshape({outer, -1, inner}), 1, {0, size});
  }
};

/// The best elements of each row, and where they were.
struct Ranking {
  Expr values, indices;
};
} // namespace

template <VectorOp op>
static Expr cumulative(Node &n) {
  int64_t axis = n[0].axis(n.integer(1));
  Scan scan{op, n.getFlag("reverse")};
  return scan(n.getFlag("exclusive") ? scan.shifted(n[0], axis, 1) : n[0],
              axis);
}

/// Picks from each row of a matrix, one element at a time. Each has an index
/// below `size`, and the least wins a tie. A row with a NaN gives only NaN, at
/// the index `size - 1`.
static Ranking pickInTurn(ReduceKind kind, const Expr &x, Expr index,
                          int64_t size, int64_t count) {
  Expr worst =
      reduce(kind == ReduceKind::Max ? ReduceKind::Min : ReduceKind::Max, x, 1);
  Expr rest = x;
  Exprs values, indices;
  while (std::ssize(values) < count) {
    values.push_back(reduce(kind, rest, 1));
    // The quantizer knows a ranking by these comparisons with the same `x`.
    Expr tied = where(equal(x, values.back()), index, size);
    indices.push_back(reduce(ReduceKind::Min, tied, 1));
    Expr stays = tied > indices.back();
    rest = where(stays, rest, worst);
    index = where(stays, index, size);
  }
  return {concat(values, 1), min(concat(indices, 1), size - 1)};
}

/// The best `count` elements lie in the `count` blocks whose own best are best.
/// So a long row needs only two rankings of about `sqrt(size * count)`.
static Ranking rankRows(ReduceKind kind, const Expr &x, int64_t count) {
  // With shorter rows latency outweighs the gain, and shorter blocks save less
  // than half of the work.
  constexpr int64_t shortestRow = 512, shortestBlock = 4;
  GraphBuilder &graph = x.graph();
  int64_t rows = x.size(0), size = x.size(1);
  auto length = static_cast<int64_t>(std::sqrt(size / count));
  if (rows == 0 || size < shortestRow || length < shortestBlock)
    return pickInTurn(kind, x, graph.iota(size, 1, 2), size, count);

  // Copies of the last element fill the last block. They share its index, so
  // they are all picked at once.
  int64_t blocks = llvm::divideCeilSigned(size, length);
  Expr filling =
      broadcast(slice(x, 1, {size - 1, 1}), {rows, blocks * length - size});
  Expr table = concat({x, filling}, 1).reshape({-1, length});
  Ranking best = pickInTurn(kind, reduce(kind, table, 1).reshape({rows, -1}),
                            graph.iota(blocks, 1, 2), blocks, count);
  Expr kept = take(table, 0, best.indices + graph.iota(rows, 0, 2) * blocks)
                  .reshape({rows, -1});
  Expr index = unsqueeze(best.indices * length, 2) + graph.iota(length, 2, 3);
  // This changes no number, and passes on a NaN from any block of the row.
  kept = map(kind == ReduceKind::Max ? VectorOp::Min : VectorOp::Max,
             {kept, slice(best.values, 1, {0, 1})});
  return pickInTurn(kind, kept, min(index, size - 1).reshape({rows, -1}), size,
                    count);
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
  Shape order = n[0].order();
  llvm::erase(order, axis);
  order.push_back(axis);
  Expr x = n[0].transpose(order).packed();
  Ranking best = rankRows(kind, x.reshape({-1, size}), count);
  Shape shape = x.shape();
  shape.back() = count;
  return {
      best.values.reshape(shape).transpose(inverted(order)),
      best.indices.reshape(shape).transpose(inverted(order)).retyped(int64)};
}

Family reductionOperators() {
  return {
      "Reductions",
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
       {"TopK", topK, "Unrolled, with a step for each of the `k` results."}}};
}

} // namespace npu::frontend
