// Resampling along axes, as repetition or as a weighted sum of gathers.
#include "Builder/Pieces.h"

namespace npu::frontend {

/// The taps of each position, without those of weight zero.
static std::vector<Taps> tableOf(GraphBuilder &graph, const Resampling &axis) {
  constexpr int64_t wordsPerEntry = sizeof(Taps) / sizeof(Word);
  graph.chargeFolding(checkedCount(axis.size) * wordsPerEntry);
  std::vector<Taps> table;
  for (int64_t position = 0; position < axis.size; ++position) {
    Taps &taps = table.emplace_back(axis.taps(position));
    graph.chargeFolding(std::ssize(taps) * sizeof(Tap) / sizeof(Word));
    llvm::erase_if(taps, [](Tap tap) { return tap.weight == 0; });
  }
  return table;
}

static bool isRepetition(ArrayRef<Taps> table, int64_t input) {
  if (input == 0 || table.size() % input != 0)
    return false;
  int64_t count = std::ssize(table) / input;
  for (auto [position, taps] : llvm::enumerate(table))
    if (taps.size() != 1 || taps[0].weight != 1 ||
        taps[0].index != static_cast<int64_t>(position) / count)
      return false;
  return true;
}

static size_t mostTaps(ArrayRef<Taps> table) {
  size_t width = 1;
  for (const Taps &taps : table)
    width = std::max(width, taps.size());
  return width;
}

/// The part of an axis that some positions read. It is never empty.
static Span reachOf(ArrayRef<Taps> table) {
  int64_t first = INT64_MAX, last = 0;
  for (const Taps &taps : table)
    for (Tap tap : taps) {
      first = std::min(first, tap.index);
      last = std::max(last, tap.index);
    }
  first = std::min(first, last);
  return {first, last + 1 - first};
}

/// Along the middle one of three axes, which `x` holds from the table's first
/// tap on.
static Expr weightedSum(const Expr &x, ArrayRef<Taps> table) {
  GraphBuilder &graph = x.graph();
  int64_t first = reachOf(table).first;
  std::vector<std::pair<Expr, Expr>> terms;
  for (size_t n = 0, width = mostTaps(table); n < width; ++n) {
    // A missing tap gathers a zero, since an infinite pixel times a weight of
    // zero would give NaN.
    auto tap = [&](int64_t position) {
      return n < table[position].size() ? table[position][n] : Tap{-1, 1};
    };
    Expr indices = graph.tabulate(std::ssize(table), int32, [&](int64_t at) {
      return tap(at).index - first;
    });
    Expr weights =
        graph.tabulate(std::ssize(table), x.type().isFloat() ? float32 : int32,
                       [&](int64_t at) { return tap(at).weight; });
    terms.emplace_back(take(x, 1, indices), weights);
  }
  // After all the gathers, so that it is one group and stores no partial sum.
  Expr total;
  for (auto [term, weights] : terms) {
    if (llvm::any_of(weights.values(), [](double w) { return w != 1; }))
      term = term * along(weights, term, 1);
    total = total ? term + total : term;
  }
  return total;
}

/// The same, for any shape. A gather takes a cycle for each run of the last
/// axis, so if that is short, the first axis moves behind it meanwhile.
static Expr resamplePiece(const Expr &x, ArrayRef<Taps> table) {
  // Two transposes cost as much as one tap does on runs of this length.
  constexpr int64_t shortRun = 8;
  int64_t outer = x.size(0), inner = x.size(2);
  if (inner >= shortRun || outer < shortRun)
    return weightedSum(x, table);
  Expr columns = moveAxis(x, 0, 2).packed().reshape({1, x.size(1), -1});
  return moveAxis(weightedSum(columns, table).reshape({-1, inner, outer}), 2,
                  0);
}

/// `x` is stored in row-major order.
static Expr resampleAxis(const Expr &x, int64_t axis, ArrayRef<Taps> table) {
  // A tap is a gather, a product and a sum, and their two constants.
  constexpr int64_t stepsPerTap = 5;
  Shape shape = x.shape();
  shape[axis] = std::ssize(table);
  int64_t outer = elementCount(ArrayRef(shape).take_front(axis));
  int64_t inner = elementCount(ArrayRef(shape).drop_front(axis + 1));
  Expr rows = x.reshape({outer, x.size(axis), inner});
  auto compute = [&](ArrayRef<Span> box) {
    ArrayRef<Taps> taps = table.slice(box[1].first, box[1].size);
    return resamplePiece(slice(rows, {box[0], reachOf(taps), box[2]}), taps);
  };
  return inPieces(x.graph(), {outer, shape[axis], inner},
                  {outer, std::max(shape[axis], x.size(axis)), inner},
                  stepsPerTap * mostTaps(table), compute)
      .reshape(shape);
}

Expr resample(const Expr &x, ArrayRef<Resampling> axes) {
  Shape shape = x.shape(), counts(x.rank(), 1);
  for (const Resampling &axis : axes)
    shape[axis.axis] = axis.size;
  if (checkedCount(shape) == 0)
    return x.graph().full(shape, 0, x.type());
  Shape order = x.order(), back = inverted(order);
  // Inner axes cost most, so they take their turn while the tensor is small.
  bool grows = elementCount(shape) > x.count();
  SmallVector<Resampling> turns(axes);
  llvm::sort(turns, [&](const Resampling &a, const Resampling &b) {
    return grows ? back[a.axis] > back[b.axis] : back[a.axis] < back[b.axis];
  });
  Expr result = x.transpose(order);
  for (const Resampling &axis : turns) {
    std::vector<Taps> table = tableOf(x.graph(), axis);
    if (isRepetition(table, x.size(axis.axis)))
      counts[axis.axis] = axis.size / x.size(axis.axis);
    else
      result = resampleAxis(result.packed(), back[axis.axis], table);
  }
  return repeat(result.transpose(back), counts);
}

} // namespace npu::frontend
