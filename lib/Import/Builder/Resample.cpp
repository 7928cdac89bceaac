// Resampling along axes, as repetition or as a weighted sum of gathers.
#include "Builder/Builder.h"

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

static Expr weightedSum(const Expr &x, int64_t axis, ArrayRef<Taps> table) {
  size_t width = 1;
  for (const Taps &taps : table)
    width = std::max(width, taps.size());
  GraphBuilder &graph = x.graph();
  Expr total;
  for (size_t n = 0; n < width; ++n) {
    // A missing tap gathers a zero, since an infinite pixel times a weight of
    // zero would give NaN.
    auto tap = [&](int64_t position) {
      return n < table[position].size() ? table[position][n] : Tap{-1, 1};
    };
    Expr indices = graph.tabulate(std::ssize(table), int32,
                                  [&](int64_t at) { return tap(at).index; });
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

Expr resample(const Expr &x, ArrayRef<Resampling> axes) {
  Shape shape = x.shape(), counts(x.rank(), 1);
  for (const Resampling &axis : axes)
    shape[axis.axis] = axis.size;
  if (checkedCount(shape) == 0)
    return x.graph().full(shape, 0, x.type());
  Expr result = x;
  for (const Resampling &axis : axes) {
    std::vector<Taps> table = tableOf(x.graph(), axis);
    if (isRepetition(table, x.size(axis.axis)))
      counts[axis.axis] = axis.size / x.size(axis.axis);
    else
      result = weightedSum(result, axis.axis, table);
  }
  return repeat(result, counts);
}

} // namespace npu::frontend
