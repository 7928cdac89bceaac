// Gathers, scatters and masks.
#include "Onnx/Table.h"

namespace npu::frontend {

/// Indices from 0 on, where a negative one counted from the end.
static Expr fromStart(const Expr &indices, int64_t size) {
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

/// The row-major positions in `x` that GatherElements reads.
static Expr elementPositions(const Expr &x, int64_t axis, const Expr &indices) {
  axis = x.axis(axis);
  Expr base = x.graph().full({}, 0, int32);
  for (int64_t other = 0; other < x.rank(); ++other) {
    if (indices.rank() != x.rank() ||
        (other != axis && indices.size(other) > x.size(other)))
      refuse("indices of shape {0} do not fit data of shape {1}",
             str(indices.shape()), str(x.shape()));
    if (other != axis)
      base = base + x.graph().iota(indices.size(other), other, x.rank()) *
                        strideOf(x, other);
  }
  return fromStart(indices, x.size(axis)) * strideOf(x, axis) + base;
}

static Expr gatherElements(const Expr &x, int64_t axis, const Expr &indices) {
  return take(x.reshape(-1), 0, elementPositions(x, axis, indices));
}

namespace {
/// What GatherND reads: rows of `x`, once its indexed axes are one.
struct GatheredRows {
  GatheredRows(const Expr &x, const Expr &indices, int64_t batchAxes) {
    int64_t end = batchAxes + indices.size(-1);
    ArrayRef<int64_t> batch = ArrayRef(x.shape()).take_front(batchAxes);
    if (batchAxes < 0 || batchAxes >= indices.rank() || end > x.rank() ||
        batch != ArrayRef(indices.shape()).take_front(batchAxes))
      refuse("indices of shape {0} do not fit data of shape {1}",
             str(indices.shape()), str(x.shape()));
    table = x.reshape(join({-1, ArrayRef(x.shape()).drop_front(end)}));
    index =
        x.graph()
            .iota(elementCount(batch), 0, 1)
            .reshape(join({batch, Shape(indices.rank() - 1 - batchAxes, 1)}));
    for (int64_t axis = batchAxes; axis < end; ++axis)
      index = index * x.size(axis) +
              fromStart(pick(indices, -1, axis - batchAxes), x.size(axis));
  }
  Expr table, index;
};

enum class Combine : uint8_t { None, Add, Mul, Max, Min };
constexpr auto enumNames(Combine) {
  return std::array{"none", "add", "mul", "max", "min"};
}

enum class CacheMode : uint8_t { Linear, Circular };
constexpr auto enumNames(CacheMode) { return std::array{"linear", "circular"}; }
} // namespace

static Expr gatherNd(Node &n) {
  GatheredRows rows(n[0], n[1], n.getInt("batch_dims", 0));
  return take(rows.table, 0, rows.index);
}

/// Scatters rows of `table` to constant targets, by gathering: each round
/// brings every row at most one of its updates.
static Expr scatter(Expr table, const Expr &targets, const Expr &values,
                    Combine combine) {
  GraphBuilder &graph = table.graph();
  int64_t rows = table.size(0);
  Expr updates = values.reshape(
      join({targets.count(), ArrayRef(table.shape()).drop_front()}));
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
  using enum VectorOp;
  for (const Shape &round : rounds) {
    Expr sources = graph.list(round, int32);
    Expr next = take(updates, 0, sources);
    if (combine != Combine::None)
      next = wrapped(map(std::array{Add, Mul, Max, Min}[size_t(combine) - 1],
                         {table, next}));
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
  Expr targets = elementPositions(n[0], n.getInt("axis", 0), n.constant(1));
  return scatter(n[0].reshape(-1), targets, n[2],
                 n.getEnum<Combine>("reduction"))
      .reshape(n[0].shape());
}

static Expr scatterNd(Node &n) {
  GatheredRows rows(n[0], n.constant(1), 0);
  return scatter(rows.table, rows.index, n[2], n.getEnum<Combine>("reduction"))
      .reshape(n[0].shape());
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
  if (n.has(2))
    shape = n.ints(2);
  Expr zeros = n.graph().full(checkedCount(shape), 0, x.type());
  return scatter(zeros, fromStart(n.constant(1), zeros.count()), x,
                 Combine::None)
      .reshape(shape);
}

static Expr tensorScatter(Node &n) {
  Expr cache = n[0], update = n[1];
  int64_t axis = cache.axis(n.getInt("axis", -2)), size = cache.size(axis);
  Expr offset = n.graph().iota(size, axis, cache.rank());
  int64_t length = update.size(axis);
  bool isCircular = n.getEnum<CacheMode>("mode") == CacheMode::Circular;
  if (n.has(2)) {
    IntRange allowed{0, isCircular ? INT32_MAX : size - length};
    Expr starts = requireWithin(n[2], allowed, "write indices");
    offset = offset - along(convert(starts, int32), cache, 0);
  }
  if (isCircular) {
    offset = offset - offset / size * size;
    offset = where(offset < 0, offset + size, offset);
  }
  Expr source = broadcast(clamp(offset, 0, length - 1), cache.shape());
  return where((offset >= 0) & (offset < length),
               gatherElements(update, axis, source), cache);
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
  constexpr StringRef scatters = "The indices are constant.";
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
           {"MaxUnpool", maxUnpool, scatters},
           {"NonZero", nonZero, selects},
           {"OneHot", oneHot},
           {"ReverseSequence", reverseSequence},
           {"Scatter", scatterElements, scatters},
           {"ScatterElements", scatterElements, scatters},
           {"ScatterND", scatterNd, scatters},
           {"TensorScatter", tensorScatter},
           {"Trilu", trilu}}};
}

} // namespace npu::frontend
