// Data movement, in the order that its operands are stored.
#include "Builder/Builder.h"

using namespace mlir;

namespace npu::frontend {

Shape join(std::initializer_list<ArrayRef<int64_t>> shapes) {
  Shape result;
  for (ArrayRef<int64_t> shape : shapes)
    llvm::append_range(result, shape);
  return result;
}

Shape normalizedAxes(ArrayRef<int64_t> axes, int64_t rank) {
  checkRank(std::ssize(axes));
  Shape result;
  for (int64_t axis : axes) {
    if (axis < -rank || axis >= rank)
      refuse("a tensor of rank {0} has no axis {1}", rank, axis);
    if (llvm::is_contained(result, (axis + rank) % rank))
      refuse("the axes {0} name one twice", str(axes));
    result.push_back((axis + rank) % rank);
  }
  return result;
}

Shape axesFrom(const Expr &x, int64_t first) {
  return llvm::to_vector<4>(
      llvm::seq(first == x.rank() ? first : x.axis(first), x.rank()));
}

Expr withRank(const Expr &x, int64_t rank) {
  if (x.rank() > rank)
    refuse("expected at most {0} axes, got the shape {1}", rank,
           str(x.shape()));
  return x.reshape(join({Shape(rank - x.rank(), 1), x.shape()}));
}

Expr unsqueeze(const Expr &x, ArrayRef<int64_t> axes) {
  Shape sorted = normalizedAxes(axes, x.rank() + std::ssize(axes));
  llvm::sort(sorted);
  Shape shape = x.shape();
  for (int64_t axis : sorted)
    shape.insert(shape.begin() + axis, 1);
  return x.reshape(shape);
}

Expr squeeze(const Expr &x, ArrayRef<int64_t> axes) {
  Shape dropped = normalizedAxes(axes, x.rank()), shape;
  for (auto [axis, size] : llvm::enumerate(x.shape()))
    if (!llvm::is_contained(dropped, static_cast<int64_t>(axis)))
      shape.push_back(size);
    else if (size != 1)
      refuse("cannot drop axis {0} of {1}", axis, str(x.shape()));
  return x.reshape(shape);
}

Expr moveAxis(const Expr &x, int64_t from, int64_t to) {
  Shape order = identityOrder(x.rank());
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return x.transpose(order);
}

Expr along(const Expr &vector, const Expr &like, int64_t axis) {
  if (vector.count() == 1)
    return vector.reshape({});
  if (vector.count() != like.size(axis))
    refuse("expected {0} values for axis {1} of {2}, got {3}", like.size(axis),
           axis, str(like.shape()), vector.count());
  Shape shape(like.rank(), 1);
  shape[like.axis(axis)] = vector.count();
  return vector.reshape(shape);
}

SmallVector<Span> wholeSpans(const Expr &x) {
  SmallVector<Span> spans;
  for (int64_t size : x.shape())
    spans.push_back({0, size});
  return spans;
}

Expr slice(const Expr &x, ArrayRef<Span> spans) {
  Shape offsets, shape, steps;
  for (auto [axis, span] : llvm::enumerate(spans)) {
    int64_t last = span.first + (span.size - 1) * span.step;
    if (span.size > 0 && (std::min(span.first, last) < 0 ||
                          std::max(span.first, last) >= x.size(axis)))
      refuse("elements {0} to {1} lie outside axis {2} of {3}", span.first,
             last, axis, str(x.shape()));
    offsets.push_back(std::min(span.first, last));
    shape.push_back(span.size);
    steps.push_back(span.size > 1 ? std::abs(span.step) : 1);
  }
  Expr result = x;
  if (shape != x.shape()) {
    Shape order = x.order();
    auto create = [&](OpBuilder &builder, Location at, Type type,
                      ValueRange in) {
      return SliceOp::create(builder, at, type, in[0], permuted(offsets, order),
                             permuted(steps, order));
    };
    result =
        x.graph()
            .emit(x.transpose(order), permuted(shape, order), x.type(), create)
            .transpose(inverted(order))
            .takenFrom(x);
  }
  for (auto [axis, span] : llvm::enumerate(spans))
    if (span.step < 0)
      result = reverse(result, axis);
  return result;
}

Expr slice(const Expr &x, int64_t axis, Span span) {
  SmallVector<Span> spans = wholeSpans(x);
  spans[x.axis(axis)] = span;
  return slice(x, spans);
}

Expr pick(const Expr &x, int64_t axis, int64_t index) {
  return squeeze(slice(x, axis, {index, 1}), axis);
}

Expr reverse(const Expr &x, int64_t axis) {
  int64_t size = x.size(axis);
  return take(x, axis, x.graph().tabulate(size, int32, [&](int64_t index) {
    return size - 1 - index;
  }));
}

Expr concat(ArrayRef<Expr> parts, int64_t axis) {
  if (parts.empty())
    refuse("there is nothing to join");
  const Expr &leader = *std::ranges::max_element(parts, {}, [](const Expr &x) {
    return std::pair(!x.isConstant(), x.graph().hasFreeSizes
                                          ? std::min<int64_t>(x.count(), 1)
                                          : x.count());
  });
  axis = leader.axis(axis);
  Shape order = leader.order(), shape = leader.shape();
  SmallVector<Expr> operands;
  int64_t total = 0;
  for (const Expr &part : parts) {
    shape[axis] = part.size(axis);
    if (part.shape() != shape || part.type().format() != leader.type().format())
      refuse("cannot join {0} {1} and {2} {3} along axis {4}",
             leader.type().str(), str(leader.shape()), part.type().str(),
             str(part.shape()), axis);
    total += part.size(axis);
    if (part.count() > 0)
      operands.push_back(part.transpose(order));
  }
  if (operands.size() == 1)
    return leader;
  shape[axis] = total;
  return leader.graph()
      .emit(operands, permuted(shape, order), leader.type(),
            [&](OpBuilder &builder, Location at, Type type, ValueRange in) {
              return ConcatOp::create(builder, at, type, in,
                                      inverted(order)[axis]);
            })
      .transpose(inverted(order))
      .takenFrom(parts);
}

Expr stack(ArrayRef<Expr> parts, int64_t axis) {
  SmallVector<Expr> layers;
  for (const Expr &part : parts)
    layers.push_back(unsqueeze(part, axis));
  return concat(layers, axis);
}

Expr pad(const Expr &x, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
         double value) {
  SmallVector<Span> spans;
  Shape before, after, shape;
  for (auto [size, first, last] : llvm::zip_equal(x.shape(), low, high)) {
    before.push_back(std::max<int64_t>(first, 0));
    after.push_back(std::max<int64_t>(last, 0));
    shape.push_back(first + size + last);
    spans.push_back(
        {before.back() - first,
         std::max<int64_t>(shape.back() - before.back() - after.back(), 0)});
  }
  Expr kept = slice(x, spans);
  if (kept.shape() == shape)
    return kept;
  if (kept.count() == 0)
    return x.graph().full(shape, value, x.type());
  auto padding = static_cast<float>(value);
  if (!x.type().isFloat() && padding != value)
    refuse("cannot pad with {0:f0}, which float32 does not hold", value);
  Shape order = kept.order();
  return x.graph()
      .emit(kept.transpose(order), permuted(shape, order), x.type(),
            [&](OpBuilder &builder, Location at, Type type, ValueRange in) {
              return PadOp::create(builder, at, type, in[0],
                                   permuted(before, order),
                                   permuted(after, order), APFloat(padding));
            })
      .transpose(inverted(order))
      .takenFrom({x, x.graph().full({}, value, x.type())});
}

Expr pad(const Expr &x, int64_t axis, int64_t low, int64_t high, double value) {
  Shape lows(x.rank(), 0), highs(x.rank(), 0);
  lows[x.axis(axis)] = low;
  highs[x.axis(axis)] = high;
  return pad(x, lows, highs, value);
}

/// The slice that constant indices amount to, if there is one.
static std::optional<Span> asSpan(const Expr &indices, int64_t size) {
  if (!indices.isConstant() || indices.count() == 0)
    return std::nullopt;
  std::vector<double> values = indices.values();
  double step = values.size() > 1 ? values[1] - values[0] : 1;
  if (step < 1 || values.front() < 0 || values.back() >= size)
    return std::nullopt;
  for (auto [index, value] : llvm::enumerate(values))
    if (value != values[0] + index * step)
      return std::nullopt;
  return Span{int64_t(values[0]), indices.count(), int64_t(step)};
}

Expr take(const Expr &x, int64_t axis, const Expr &indices) {
  if (indices.type().isFloat())
    refuse("expected integers as indices, got {0}", indices.type().str());
  axis = x.axis(axis);
  ArrayRef<int64_t> shape = x.shape();
  Shape result = join(
      {shape.take_front(axis), indices.shape(), shape.drop_front(axis + 1)});
  checkedCount(result);
  if (std::optional<Span> span = asSpan(indices, shape[axis]))
    return slice(x, axis, *span).reshape(result);

  Shape order = x.order(), stored = permuted(shape, order);
  int64_t position = inverted(order)[axis];
  int64_t outer = elementCount(ArrayRef(stored).take_front(position));
  int64_t inner = elementCount(ArrayRef(stored).drop_front(position + 1));
  stored[position] = indices.count();
  return x.graph()
      .emit({x.transpose(order).reshape({outer, shape[axis], inner}),
             indices.reshape(indices.count())},
            {outer, indices.count(), inner}, x.type(),
            [](OpBuilder &builder, Location at, Type type, ValueRange in) {
              return GatherOp::create(builder, at, type, in[0], in[1]);
            })
      .reshape(stored)
      .transpose(inverted(order))
      .reshape(result)
      .takenFrom({x, x.graph().full({}, 0, x.type())});
}

/// Broadcasts along a new axis before or after each of the stored ones.
static Expr replicate(const Expr &x, ArrayRef<int64_t> counts, bool before) {
  if (std::ssize(counts) != x.rank())
    refuse("expected {0} repeats, got {1}", x.rank(), counts.size());
  Shape order = x.order(), from, to, shape;
  for (int64_t axis : order) {
    int64_t size = x.size(axis), count = counts[axis];
    shape.push_back(size * count);
    if (count == 1) {
      from.push_back(size);
      to.push_back(size);
    } else {
      from.append(before ? Shape{1, size} : Shape{size, 1});
      to.append(before ? Shape{count, size} : Shape{size, count});
    }
  }
  return broadcast(x.transpose(order).reshape(from), to)
      .reshape(shape)
      .transpose(inverted(order));
}

Expr tile(const Expr &x, ArrayRef<int64_t> counts) {
  return replicate(x, counts, /*before=*/true);
}

Expr repeat(const Expr &x, ArrayRef<int64_t> counts) {
  return replicate(x, counts, /*before=*/false);
}

} // namespace npu::frontend
