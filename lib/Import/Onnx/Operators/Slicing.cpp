// Cutting, joining, padding and repeating, in patterns known when compiling.
#include "Onnx/Table.h"

namespace npu::frontend {

static Span spanOf(int64_t start, int64_t end, int64_t step, int64_t size) {
  if (step == 0)
    refuse("a step is zero");
  start += start < 0 ? size : 0;
  end += end < 0 ? size : 0;
  int64_t last = step > 0 ? size : size - 1;
  start = std::min(std::max<int64_t>(start, 0), last);
  end = std::clamp<int64_t>(end, step > 0 ? 0 : -1, last);
  return {start,
          std::max<int64_t>(llvm::divideCeilSigned(end - start, step), 0),
          step};
}

static Expr sliceAxes(Node &n) {
  Expr x = n[0];
  Shape starts = n.requiredList("starts", 1), ends = n.requiredList("ends", 2);
  Shape axes = normalizedAxes(
      n.attributeOrInput("axes", 3).value_or(identityOrder(starts.size())),
      x.rank());
  Shape steps = n.has(4) ? n.ints(4) : Shape(starts.size(), 1);
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    refuse("starts, ends, axes and steps differ in length");
  SmallVector<Span> spans = wholeSpans(x);
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps))
    spans[axis] = spanOf(start, end, step, x.size(axis));
  return slice(x, spans);
}

Exprs splitInto(const Expr &x, int64_t axis, ArrayRef<int64_t> sizes) {
  if (llvm::sum_of(sizes) != x.size(axis) ||
      llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    refuse("cannot split {0} elements into parts of {1}", x.size(axis),
           str(sizes));
  Exprs parts;
  int64_t first = 0;
  for (int64_t part : sizes) {
    parts.push_back(slice(x, axis, {first, part}));
    first += part;
  }
  return parts;
}

static Exprs split(Node &n) {
  Expr x = n[0];
  int64_t axis = n.getInt("axis", 0), size = x.size(axis);
  auto count = static_cast<int64_t>(n.outputCount());
  Shape sizes = n.attributeOrInput("split", 1).value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(count, llvm::divideCeilSigned(size, count));
    sizes.back() = size - (count - 1) * sizes[0];
  }
  if (n.getInt("num_outputs", count) != count || std::ssize(sizes) != count)
    refuse("cannot split {0} elements into {1} parts of {2}", size, count,
           str(sizes));
  return splitInto(x, axis, sizes);
}

namespace {
enum class PadMode : uint8_t { Constant, Reflect, Edge, Wrap };
constexpr auto enumNames(PadMode) {
  return std::array{"constant", "reflect", "edge", "wrap"};
}
} // namespace

/// Gathers only the borders, so that the middle is not copied.
static Expr padFromInside(const Expr &whole, int64_t axis, int64_t low,
                          int64_t high, PadMode mode) {
  Expr x =
      pad(whole, axis, std::min<int64_t>(low, 0), std::min<int64_t>(high, 0));
  int64_t size = x.size(axis);
  if (x.count() == 0)
    refuse("cannot pad an empty tensor from its own elements");
  auto source = [&](int64_t index) {
    if (mode == PadMode::Edge || size == 1)
      return std::clamp<int64_t>(index, 0, size - 1);
    int64_t period = mode == PadMode::Wrap ? size : 2 * size - 2;
    int64_t phase = llvm::mod(index, period);
    return phase < size ? phase : period - phase;
  };
  auto border = [&](int64_t first, int64_t count) {
    return take(
        x, axis,
        x.graph().tabulate(std::max<int64_t>(count, 0), int32,
                           [&](int64_t n) { return source(first + n); }));
  };
  return concat({border(-low, low), x, border(size, high)}, axis);
}

static Expr padAxes(Node &n) {
  Expr x = n[0];
  Shape pads = n.requiredList("pads", 1), low(x.rank(), 0), high(x.rank(), 0);
  Shape axes =
      n.has(3) ? normalizedAxes(n.ints(3), x.rank()) : identityOrder(x.rank());
  if (pads.size() != 2 * axes.size())
    refuse("expected {0} pads, got {1}", 2 * axes.size(), pads.size());
  for (auto [index, axis] : llvm::enumerate(axes)) {
    low[axis] = pads[index];
    high[axis] = pads[axes.size() + index];
  }
  Expr value = n.optional(2);
  if (!value || value.count() == 0)
    value = n.graph().full({}, n.getFloat("value", 0), x.type());
  value = value.reshape({});
  if (auto mode = n.getEnum<PadMode>("mode"); mode != PadMode::Constant) {
    for (int64_t axis : axes)
      x = padFromInside(x, axis, low[axis], high[axis], mode);
    return x;
  }
  // The operator's own value is a float, which large integers do not fit.
  if (value.isConstant() &&
      (x.type().isFloat() || value.range().magnitude() <= 1 << 24))
    return pad(x, low, high, value.values()[0]);
  Expr inside = pad(n.graph().full(x.shape(), 1, boolean), low, high);
  return where(inside, pad(x, low, high), value);
}

static Expr centerCropPad(Node &n) {
  Expr x = n[0];
  Shape sizes = n.ints(1), axes = n.getInts("axes", identityOrder(x.rank()));
  if (sizes.size() != axes.size())
    refuse("expected {0} sizes, got {1}", axes.size(), sizes.size());
  for (auto [axis, size] : llvm::zip(axes, sizes)) {
    int64_t added = size - x.size(axis);
    x = pad(x, axis, added / 2, added - added / 2);
  }
  return x;
}

static Expr expand(Node &n) {
  return broadcast(n[0], broadcastShapes(n[0].shape(), n.ints(1)));
}

Family slicingOperators() {
  return {"Slicing, joining and padding",
          {{"CenterCropPad", centerCropPad},
           {"Concat",
            [](Node &n) { return concat(n.inputsFrom(0), n.getInt("axis")); }},
           {"Expand", expand},
           {"Pad", padAxes},
           {"Slice", sliceAxes},
           {"Split", split},
           {"Tile", [](Node &n) { return tile(n[0], n.ints(1)); }}}};
}

} // namespace npu::frontend
