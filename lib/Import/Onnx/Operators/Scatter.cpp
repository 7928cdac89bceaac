// Scatters. The device has none, so each element finds its own updates.
#include "Builder/Pieces.h"
#include "Onnx/Operators/Indexing.h"

namespace npu::frontend {

namespace {
enum class Combine : uint8_t { None, Add, Mul, Max, Min };
constexpr auto enumNames(Combine) {
  return std::array{"none", "add", "mul", "max", "min"};
}

enum class CacheMode : uint8_t { Linear, Circular };
constexpr auto enumNames(CacheMode) { return std::array{"linear", "circular"}; }
} // namespace

static Expr combined(Combine combine, const Expr &old, const Expr &update) {
  using enum VectorOp;
  return wrapped(
      map(std::array{Add, Mul, Max, Min}[size_t(combine) - 1], {old, update}));
}

/// Scatters a box of rows. `places` is `[1, rows, 1]`, and the rest is as
/// below.
static Expr scatterInto(const Expr &old, const Expr &places,
                        const Expr &targets, const Expr &updates,
                        Combine combine) {
  GraphBuilder &graph = old.graph();
  int64_t batch = old.size(0), count = targets.size(1);
  Expr hits = equal(places, unsqueeze(targets, 1));
  if (combine == Combine::None) {
    // The last update of a row wins.
    Expr numbers = graph.iota(batch * count, 0, 1).reshape({batch, 1, count});
    Expr source = reduce(ReduceKind::Max, where(hits, numbers, -1), 2);
    Expr next =
        take(updates.reshape({batch * count, -1}), 0, squeeze(source, 2));
    return where(source >= 0, next, old);
  }
  double neutral = combine == Combine::Add   ? 0
                   : combine == Combine::Mul ? 1
                   : combine == Combine::Max ? -infinity
                                             : infinity;
  // An integer saturates at the ends of i32, which its own type may not reach.
  Scalar type = old.type(), wide = type.isFloat() ? type : int32;
  Expr values = unsqueeze(moveAxis(updates, 1, 2).packed(), 1);
  bool isExtreme = std::isinf(neutral);
  Expr terms = where(unsqueeze(hits, 2),
                     isExtreme ? values.retyped(wide) : values, neutral);
  Expr all =
      combine == Combine::Add ? sum(terms, 3)
      : combine == Combine::Mul
          ? product(terms, 3)
          : reduce(neutral < 0 ? ReduceKind::Max : ReduceKind::Min, terms, 3);
  Expr result = combined(combine, old.retyped(all.type()), squeeze(all, 3));
  return result.retyped(type);
}

/// Scatters `[batch, count, width]` updates into the rows of `[batch, rows,
/// width]`, at `[batch, count]` computed targets. A negative one is nowhere.
static Expr scatterByComparing(const Expr &table, const Expr &targets,
                               const Expr &updates, Combine combine) {
  // About the operators of one piece.
  constexpr int64_t steps = 12;
  if (table.count() == 0 || targets.count() == 0)
    return table;
  Shape shape = table.shape();
  int64_t count = targets.size(1);
  int64_t comparisons =
      count * (combine == Combine::None ? shape[0] * shape[1] : table.count());
  if (comparisons > limits::scatterComparisons)
    refuse("its computed indices take {0} comparisons, past the limit of {1}",
           comparisons, limits::scatterComparisons);
  // Rows are not cut, so only the first two sizes are of use to `inPieces`.
  Shape rows{shape[0], shape[1], 1};
  Shape largest{shape[0], shape[1], comparisons / (shape[0] * shape[1])};
  Expr places = table.graph().iota(shape[1], 1, 3);
  auto compute = [&](ArrayRef<Span> box) {
    return scatterInto(slice(table, {box[0], box[1], {0, shape[2]}}),
                       slice(places, 1, box[1]), slice(targets, 0, box[0]),
                       slice(updates, 0, box[0]), combine);
  };
  return inPieces(table.graph(), rows, largest, steps, compute);
}

/// Scatters rows of `table`. Constant targets take a gather for each round,
/// which brings every row at most one of its updates.
static Expr scatter(Expr table, const Expr &targets, const Expr &values,
                    Combine combine) {
  GraphBuilder &graph = table.graph();
  int64_t rows = table.size(0);
  Expr updates = values.reshape(
      join({targets.count(), ArrayRef(table.shape()).drop_front()}));
  if (!targets.isConstant())
    return scatterByComparing(
               table.reshape({1, rows, -1}), targets.reshape({1, -1}),
               updates.reshape({1, targets.count(), -1}), combine)
        .reshape(table.shape());
  graph.chargeFolding(2 * rows);
  SmallVector<Shape> rounds;
  std::vector<int32_t> taken(rows, 0);
  for (auto [update, target] : llvm::enumerate(targets.values())) {
    if (target < 0 || target >= rows)
      continue;
    auto row = static_cast<int64_t>(target);
    size_t round = combine == Combine::None ? 0 : taken[row]++;
    if (round == rounds.size()) {
      graph.chargeFolding(2 * rows);
      rounds.emplace_back(rows, -1);
    }
    rounds[round][row] = update;
  }
  for (const Shape &round : rounds) {
    Expr sources = graph.list(round, int32);
    Expr next = take(updates, 0, sources);
    if (combine != Combine::None)
      next = combined(combine, table, next);
    table = combine == Combine::Add
                ? next
                : where(along(sources >= 0, table, 0), next, table);
  }
  return table;
}

Expr scatterAdd(ArrayRef<int64_t> shape, const Expr &positions,
                const Expr &values) {
  Expr zeros = values.graph().full(checkedCount(shape), 0, values.type());
  return scatter(zeros, positions, values, Combine::Add).reshape(shape);
}

static Expr scatterElements(Node &n) {
  Expr x = n[0], indices = n[1];
  int64_t axis = x.axis(n.getInt("axis", 0));
  auto combine = n.getEnum<Combine>("reduction");
  if (indices.isConstant())
    return scatter(x.reshape(-1), elementPositions(x, axis, indices), n[2],
                   combine)
        .reshape(x.shape());
  // An index need only be compared with the places along its own axis.
  checkElementIndices(x, axis, indices);
  Shape low(x.rank(), 0), high = low;
  for (int64_t other = 0; other < x.rank(); ++other)
    high[other] = other == axis ? 0 : x.size(other) - indices.size(other);
  auto lines = [&](const Expr &y) {
    return moveAxis(y, axis, -1).reshape({-1, y.size(axis), 1});
  };
  Expr targets = pad(fromStart(indices, x.size(axis)), low, high, -1);
  Expr updates = pad(n[2].reshape(indices.shape()), low, high);
  Expr y = scatterByComparing(lines(x), squeeze(lines(targets), 2),
                              lines(updates), combine);
  return moveAxis(y.reshape(moveAxis(x, axis, -1).shape()), -1, axis);
}

static Expr scatterNd(Node &n) {
  GatheredRows rows(n[0], n[1], 0);
  return scatter(rows.table, rows.index, n[2], n.getEnum<Combine>("reduction"))
      .reshape(n[0].shape());
}

/// Where windows tile the image, each index is compared with its own alone.
static Expr unpoolTiles(const Expr &x, const Expr &indices,
                        ArrayRef<int64_t> kernel) {
  Shape pooled{x.size(0), x.size(1)}, tiles = pooled, shape = pooled, taps;
  for (auto [axis, size] : llvm::enumerate(kernel)) {
    pooled.append({x.size(2 + axis), 1});
    tiles.append({x.size(2 + axis), size});
    shape.push_back(x.size(2 + axis) * size);
    taps.push_back(3 + 2 * axis);
  }
  Expr places = x.graph().iota(checkedCount(tiles), 0, 1).reshape(tiles);
  Expr hits = equal(places, indices.retyped(int32).reshape(pooled));
  hits = x.graph().require(hits, reduce(ReduceKind::Max, hits, taps),
                           "each index must lie in its own window");
  return where(hits, x.reshape(pooled), 0).reshape(shape);
}

static Expr maxUnpool(Node &n) {
  Expr x = n[0];
  Shape kernel = n.getInts("kernel_shape"), shape{x.size(0), x.size(1)};
  Shape strides = n.getInts("strides", Shape(kernel.size(), 1));
  Shape pads = n.getInts("pads", Shape(2 * kernel.size(), 0));
  if (strides.size() != kernel.size() || pads.size() != 2 * kernel.size())
    refuse("kernel_shape, strides and pads differ in length");
  for (auto [axis, size, stride] : llvm::enumerate(kernel, strides))
    shape.push_back((x.size(2 + axis) - 1) * stride + size - pads[axis] -
                    pads[kernel.size() + axis]);
  bool tiles = strides == kernel && pads == Shape(pads.size(), 0) &&
               (!n.has(2) || n.ints(2) == shape);
  if (tiles && !n[1].isConstant())
    return unpoolTiles(x, n[1], kernel);
  if (n.has(2))
    shape = n.ints(2);
  Expr zeros = n.graph().full(checkedCount(shape), 0, x.type());
  return scatter(zeros, fromStart(n[1], zeros.count()), x, Combine::None)
      .reshape(shape);
}

Expr writeIntoCache(const Expr &cache, int64_t axis, const Expr &starts,
                    const Expr &update, bool isCircular) {
  int64_t size = cache.size(axis), length = update.size(axis);
  IntRange allowed{0, isCircular ? INT32_MAX : size - length};
  Expr first = convert(requireWithin(starts, allowed, "write indices"), int32);
  Expr offset = cache.graph().iota(size, cache.axis(axis), cache.rank()) -
                along(first, cache, 0);
  if (isCircular) {
    offset = offset - offset / size * size;
    offset = where(offset < 0, offset + size, offset);
  }
  Expr source = clamp(offset, 0, length - 1);
  // With one start, whole rows are gathered.
  Expr moved =
      starts.count() == 1
          ? take(update, axis, source.reshape(size)).reshape(cache.shape())
          : gatherElements(update, axis, broadcast(source, cache.shape()));
  return where((offset >= 0) & (offset < length), moved, cache);
}

static Expr tensorScatter(Node &n) {
  return writeIntoCache(n[0], n.getInt("axis", -2),
                        n.has(2) ? n[2] : n.graph().full({}, 0, int32), n[1],
                        n.getEnum<CacheMode>("mode") == CacheMode::Circular);
}

Family scatterOperators() {
  constexpr StringRef note =
      "Computed indices are each compared with every place that they may name.";
  return {"Scatters",
          {{"MaxUnpool", maxUnpool,
            "A computed index lies in its own window, where the windows tile "
            "the image."},
           {"Scatter", scatterElements, note},
           {"ScatterElements", scatterElements, note},
           {"ScatterND", scatterNd, note},
           {"TensorScatter", tensorScatter}}};
}

} // namespace npu::frontend
