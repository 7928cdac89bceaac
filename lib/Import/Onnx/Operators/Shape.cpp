// Constants, shapes and data movement whose pattern is known when compiling.
#include "Onnx/Node.h"
#include "Onnx/Tensors.h"

namespace npu::frontend {

static Expr constant(Node &n) {
  Graph &graph = n.graph();
  if (n.hasAttribute("value_float"))
    return graph.full({}, n.getFloat("value_float"));
  if (n.hasAttribute("value_int"))
    return graph.full({}, n.getInt("value_int"), int64);
  if (n.hasAttribute("value_ints"))
    return graph.list(n.getInts("value_ints"));
  if (n.hasAttribute("value_floats")) {
    std::vector<double> values = n.getFloats("value_floats");
    return graph.tabulate(std::ssize(values), float32,
                          [&](int64_t index) { return values[index]; });
  }
  if (!n.hasAttribute("value"))
    n.checkAllRead();
  return n.getTensor("value");
}

static Expr constantOfShape(Node &n) {
  Expr value = n.hasAttribute("value") ? n.getTensor("value").reshape({})
                                       : n.graph().full({}, 0);
  return n.graph().full(n.ints(0), value.values()[0], value.type());
}

static Expr range(Node &n) {
  n.ignore({"stash_type"});
  double start = n.scalar(0), limit = n.scalar(1), delta = n.scalar(2);
  double count = std::max(std::ceil((limit - start) / delta), 0.0);
  if (!(count <= limits::elements) || n[0].isSaturated() || n[1].isSaturated())
    refuse("cannot count from {0} to {1} in steps of {2}", start, limit, delta);
  return n.graph().tabulate(
      static_cast<int64_t>(count), n[0].type(),
      [&](int64_t index) { return start + index * delta; });
}

static Expr eyeLike(Node &n) {
  Expr x = n[0];
  Expr diagonal = equal(n.graph().iota(x.size(1), 1, 2) - n.getInt("k", 0),
                        n.graph().iota(x.size(0), 0, 2));
  return convert(diagonal, n.hasAttribute("dtype") ? scalarOf(n.getInt("dtype"))
                                                   : x.type());
}

/// A position in 0 to `size`, where a negative one counts from the end.
static int64_t clampedIndex(int64_t index, int64_t size) {
  return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
}

static Expr shape(Node &n) {
  Shape sizes = n[0].shape();
  int64_t rank = n[0].rank(), end = clampedIndex(n.getInt("end", rank), rank);
  int64_t start = std::min(clampedIndex(n.getInt("start", 0), rank), end);
  return n.graph().list(ArrayRef(sizes).slice(start, end - start));
}

static Expr reshape(Node &n) {
  Shape shape = n.ints(1);
  if (!n.getFlag("allowzero"))
    for (auto [axis, size] : llvm::enumerate(shape))
      if (size == 0)
        size = n[0].size(axis);
  return n[0].reshape(shape);
}

static Expr flatten(Node &n) {
  Expr x = n[0];
  int64_t axis = n.getInt("axis", 1);
  axis = axis == x.rank() ? axis : x.axis(axis);
  return x.reshape({elementCount(ArrayRef(x.shape()).take_front(axis)),
                    elementCount(ArrayRef(x.shape()).drop_front(axis))});
}

static Shape required(Node &n, StringRef name, size_t input) {
  std::optional<Shape> values = n.attributeOrInput(name, input);
  if (!values)
    refuse("'{0}' is missing", name);
  return *values;
}

static Expr squeezeAxes(Node &n) {
  Shape axes = n.attributeOrInput("axes", 1).value_or(Shape());
  if (!axes.empty())
    return squeeze(n[0], axes);
  Shape shape = n[0].shape();
  llvm::erase(shape, 1);
  return n[0].reshape(shape);
}

static Expr transpose(Node &n) {
  Shape reversed = identityOrder(n[0].rank());
  std::ranges::reverse(reversed);
  return n[0].transpose(n.getInts("perm", reversed));
}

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
  Shape starts = required(n, "starts", 1), ends = required(n, "ends", 2);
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

static Exprs split(Node &n) {
  Expr x = n[0];
  int64_t axis = n.getInt("axis", 0), size = x.size(axis);
  auto count = static_cast<int64_t>(n.outputCount());
  Shape sizes = n.attributeOrInput("split", 1).value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(count, llvm::divideCeilSigned(size, count));
    sizes.back() = size - (count - 1) * sizes[0];
  }
  if (n.getInt("num_outputs", count) != count || std::ssize(sizes) != count ||
      llvm::sum_of(sizes) != size || *llvm::min_element(sizes) < 0)
    refuse("cannot split {0} elements into {1} parts of {2}", size, count,
           str(sizes));
  Exprs parts;
  int64_t first = 0;
  for (int64_t part : sizes) {
    parts.push_back(slice(x, axis, {first, part}));
    first += part;
  }
  return parts;
}

namespace {
enum class PadMode : uint8_t { Constant, Reflect, Edge, Wrap };
constexpr auto enumNames(PadMode) {
  return std::array{"constant", "reflect", "edge", "wrap"};
}

enum class BlockOrder : uint8_t { Dcr, Crd };
constexpr auto enumNames(BlockOrder) { return std::array{"DCR", "CRD"}; }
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
  Shape pads = required(n, "pads", 1), low(x.rank(), 0), high(x.rank(), 0);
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
  if (value.isConstant())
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

static int64_t blockSize(Node &n) {
  int64_t block = n.getInt("blocksize");
  if (block < 1 || n[0].rank() != 4)
    refuse("cannot move blocks of {0} in the shape {1}", block,
           str(n[0].shape()));
  return block;
}

static Expr depthToSpace(Node &n) {
  int64_t block = blockSize(n), batch = n[0].size(0);
  int64_t height = n[0].size(2), width = n[0].size(3);
  Expr blocks =
      n.getEnum<BlockOrder>("mode") == BlockOrder::Dcr
          ? moveAxis(n[0].reshape({batch, block, block, -1, height, width}), 3,
                     1)
          : n[0].reshape({batch, -1, block, block, height, width});
  return blocks.transpose({0, 1, 4, 2, 5, 3})
      .reshape({batch, -1, height * block, width * block});
}

static Expr spaceToDepth(Node &n) {
  int64_t block = blockSize(n), batch = n[0].size(0);
  int64_t height = n[0].size(2) / block, width = n[0].size(3) / block;
  Expr blocks = n[0].reshape({batch, n[0].size(1), height, block, width, block})
                    .transpose({0, 1, 3, 5, 2, 4});
  if (n.getEnum<BlockOrder>("mode") == BlockOrder::Dcr)
    blocks = moveAxis(blocks, 1, 3);
  return blocks.reshape({batch, -1, height, width});
}

static Exprs dropout(Node &n) {
  n.ignore({"ratio", "seed"});
  n.optional(1);
  if (n.has(2) && n.scalar(2) != 0)
    refuse("the model is in training mode; export it for inference");
  if (!n.wants(1))
    return {n[0]};
  Scalar mask = n.opset() < 10 ? n[0].type() : boolean;
  return {n[0], n.graph().full(n[0].shape(), 1, mask)};
}

Family shapeOperators() {
  return {"Constants, shapes and data movement",
          {{"CenterCropPad", centerCropPad},
           {"Concat",
            [](Node &n) { return concat(n.inputsFrom(0), n.getInt("axis")); }},
           {"Constant", constant, "Dense numbers."},
           {"ConstantOfShape", constantOfShape},
           {"DepthToSpace", depthToSpace},
           {"Dropout", dropout, "Inference only."},
           {"Expand",
            [](Node &n) {
              checkRank(n[1].count());
              return broadcast(n[0], broadcastShapes(n[0].shape(), n.ints(1)));
            }},
           {"EyeLike", eyeLike},
           {"Flatten", flatten},
           {"Identity", [](Node &n) { return n[0]; }},
           {"Pad", padAxes},
           {"Range", range},
           {"Reshape", reshape},
           {"Shape", shape},
           {"Size",
            [](Node &n) { return n.graph().full({}, n[0].count(), int64); }},
           {"Slice", sliceAxes},
           {"SpaceToDepth", spaceToDepth},
           {"Split", split},
           {"Squeeze", squeezeAxes},
           {"Tile", [](Node &n) { return tile(n[0], n.ints(1)); }},
           {"Transpose", transpose},
           {"Unsqueeze",
            [](Node &n) { return unsqueeze(n[0], required(n, "axes", 1)); }}}};
}

} // namespace npu::frontend
