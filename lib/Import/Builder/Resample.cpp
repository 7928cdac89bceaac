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

/// `x` holds the axis from the table's first tap on.
static Expr weightedSum(const Expr &x, int64_t axis, ArrayRef<Taps> table) {
  GraphBuilder &graph = x.graph();
  int64_t first = reachOf(table).first;
  Expr total;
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
    Expr term = take(x, axis, indices);
    if (llvm::any_of(weights.values(), [](double w) { return w != 1; }))
      term = term * along(weights, term, axis);
    total = total ? term + total : term;
  }
  return total;
}

/// A gather takes a cycle for each run of the axes after its own. Where those
/// are short, the axes before it are moved behind them meanwhile.
static Expr resampleAxis(const Expr &x, int64_t axis, ArrayRef<Taps> table) {
  // Two transposes cost as much as one tap does on runs of this length.
  constexpr int64_t shortRun = 8;
  ArrayRef<int64_t> shape = x.shape();
  Shape order = identityOrder(x.rank());
  if (elementCount(shape.drop_front(axis + 1)) < shortRun &&
      elementCount(shape.take_front(axis)) >= shortRun)
    std::ranges::rotate(order, order.begin() + axis);
  return weightedSum(x.transpose(order).packed(), inverted(order)[axis], table)
      .transpose(inverted(order))
      .packed();
}

/// `x` is stored in row-major order. An axis with an empty table stays as it
/// is.
static Expr interpolate(const Expr &x, ArrayRef<std::vector<Taps>> tables) {
  // A tap is a gather, a product and a sum, with two constants and a reshape.
  constexpr int64_t stepsPerTap = 6;
  Shape shape = x.shape(), largest = shape, axes;
  int64_t steps = 0;
  for (auto [axis, table] : llvm::enumerate(tables)) {
    if (table.empty())
      continue;
    shape[axis] = std::ssize(table);
    largest[axis] = std::max(largest[axis], shape[axis]);
    steps += stepsPerTap * static_cast<int64_t>(mostTaps(table));
    axes.push_back(axis);
  }
  if (axes.empty())
    return x;
  // Inner axes cost most, so they take their turn while the tensor is small.
  if (elementCount(shape) > x.count())
    std::ranges::reverse(axes);
  return inPieces(shape, largest, steps, [&](ArrayRef<Span> box) {
    auto tapsOf = [&](int64_t axis) {
      return ArrayRef(tables[axis]).slice(box[axis].first, box[axis].size);
    };
    SmallVector<Span> source(box);
    for (int64_t axis : axes)
      source[axis] = reachOf(tapsOf(axis));
    Expr piece = slice(x, source);
    for (int64_t axis : axes)
      piece = resampleAxis(piece, axis, tapsOf(axis));
    return piece;
  });
}

Expr resample(const Expr &x, ArrayRef<Resampling> axes) {
  Shape shape = x.shape(), counts(x.rank(), 1);
  for (const Resampling &axis : axes)
    shape[axis.axis] = axis.size;
  if (checkedCount(shape) == 0)
    return x.graph().full(shape, 0, x.type());
  Shape order = x.order(), back = inverted(order);
  std::vector<std::vector<Taps>> tables(x.rank());
  for (const Resampling &axis : axes) {
    std::vector<Taps> table = tableOf(x.graph(), axis);
    if (isRepetition(table, x.size(axis.axis)))
      counts[axis.axis] = axis.size / x.size(axis.axis);
    else
      tables[back[axis.axis]] = std::move(table);
  }
  return repeat(
      interpolate(x.transpose(order).packed(), tables).transpose(back), counts);
}

} // namespace npu::frontend
