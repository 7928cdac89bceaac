// Pooling of any rank, as npu.pool or as a reduction.
#include "Builder/Builder.h"

using namespace mlir;

namespace npu::frontend {

static Shape kernelOf(ArrayRef<Sliding> window) {
  return llvm::map_to_vector<4>(window, std::mem_fn(&Sliding::kernel));
}

Shape windowedShape(const Expr &x, ArrayRef<Sliding> window) {
  if (window.empty() || x.rank() != 2 + std::ssize(window))
    refuse("a window of {0} axes does not fit an input of shape {1}",
           window.size(), str(x.shape()));
  Shape shape{x.size(0), x.size(1)};
  for (auto [n, axis] : llvm::enumerate(window)) {
    if (std::min({axis.kernel, axis.stride, axis.dilation}) < 1 ||
        std::min(axis.low, axis.high) < 0)
      refuse("expected positive kernel sizes, strides and dilations, and no "
             "negative pads");
    checkedCount(std::max({axis.span(), axis.stride, axis.low, axis.high}));
    shape.push_back(axis.positions(x.size(2 + n)));
    if (shape.back() == 0)
      refuse("a window of {0} is larger than axis {1} of {2} with its padding",
             axis.span(), 2 + n, str(x.shape()));
  }
  checkedCount(kernelOf(window));
  checkedCount(shape);
  return shape;
}

SmallVector<Expr> windowTaps(const Expr &x, ArrayRef<Sliding> window,
                             double padding) {
  Shape shape = windowedShape(x, window), low{0, 0}, high{0, 0};
  int64_t count = elementCount(kernelOf(window));
  checkSteps(count);
  for (Sliding axis : window) {
    low.push_back(axis.low);
    high.push_back(axis.high);
  }
  Expr padded = pad(x, low, high, padding);
  SmallVector<Expr> taps;
  for (int64_t tap = 0; tap < count; ++tap) {
    SmallVector<Span> spans{{0, shape[0]}, {0, shape[1]}};
    int64_t inner = count;
    for (auto [n, axis] : llvm::enumerate(window)) {
      inner /= axis.kernel;
      spans.push_back({tap / inner % axis.kernel * axis.dilation, shape[2 + n],
                       axis.stride});
    }
    taps.push_back(slice(padded, spans));
  }
  return taps;
}

static bool coversImage(const Expr &x, ArrayRef<Sliding> window) {
  for (auto [n, axis] : llvm::enumerate(window))
    if (axis.dilation != 1 || axis.positions(x.size(2 + n)) != 1 ||
        axis.kernel < axis.low + x.size(2 + n))
      return false;
  return true;
}

static Expr emitPool(ReduceKind kind, const Expr &x, Sliding y, Sliding w,
                     double scale) {
  Shape shape = windowedShape(x, {y, w});
  auto create = [&](OpBuilder &builder, Location at, Type type, ValueRange in) {
    return PoolOp::create(
        builder, at, type, kind, in[0], Shape{y.kernel, w.kernel},
        Shape{y.stride, w.stride}, Shape{y.dilation, w.dilation},
        Shape{y.low, w.low, y.high, w.high}, APFloat(static_cast<float>(scale)),
        DenseF32ArrayAttr());
  };
  Expr result = x.graph().emit(moveAxis(x, 1, 3), permuted(shape, {0, 2, 3, 1}),
                               x.type(), create);
  return moveAxis(result, 3, 1);
}

/// A tap costs an operation, so a large window is quicker an axis at a time.
static bool isWorthSeparating(Sliding y, Sliding x) {
  return 2 * (x.kernel * y.stride + y.kernel) < y.kernel * x.kernel;
}

Expr pool(ReduceKind kind, const Expr &x, ArrayRef<Sliding> window,
          double scale) {
  Shape shape = windowedShape(x, window);
  if (coversImage(x, window)) {
    Expr whole = reduce(kind, x, axesFrom(x, 2));
    return scale == 1 ? whole : whole * scale;
  }
  if (!x.type().isFloat()) {
    if (x.type().bits > 16)
      refuse("cannot pool {0} exactly", x.type().str());
    return convert(pool(kind, convert(x, float32), window, scale), int32)
        .retyped(x.type());
  }
  if (window.size() == 1)
    return squeeze(emitPool(kind, unsqueeze(x, 2), {}, window[0], scale), 2);
  if (window.size() == 2 && !isWorthSeparating(window[0], window[1]))
    return emitPool(kind, x, window[0], window[1], scale);

  // Pools the later axes with the first one merged into the batch, and then
  // pools the first.
  Expr planes = moveAxis(x, 2, 1).reshape(
      join({-1, x.size(1), ArrayRef(x.shape()).drop_front(3)}));
  Expr layers = pool(kind, planes, window.drop_front())
                    .reshape({x.size(0), x.size(2), x.size(1), -1});
  return emitPool(kind, moveAxis(layers, 1, 2), window[0], {}, scale)
      .reshape(shape);
}

/// The taps of each position along an axis that lie from `first` to `last`.
static Expr countAlong(GraphBuilder &graph, Sliding axis, int64_t positions,
                       int64_t first, int64_t last) {
  return graph.tabulate(positions, float32, [&](int64_t position) {
    int64_t start = position * axis.stride - axis.low;
    int64_t from = llvm::divideCeilSigned(first - start, axis.dilation);
    int64_t to = llvm::divideFloorSigned(last - start, axis.dilation);
    return std::max<int64_t>(
        std::min(to, axis.kernel - 1) - std::max<int64_t>(from, 0) + 1, 1);
  });
}

Expr tapCounts(const Expr &x, ArrayRef<Sliding> window,
               ArrayRef<Sliding> counted) {
  Shape shape = windowedShape(x, window);
  Expr counts = x.graph().full({}, 1);
  for (auto [n, axis, border] : llvm::enumerate(window, counted))
    counts = unsqueeze(counts, -1) *
             countAlong(x.graph(), axis, shape[2 + n], -border.low,
                        x.size(2 + n) - 1 + border.high);
  return counts;
}

Expr averagePool(const Expr &x, ArrayRef<Sliding> window,
                 ArrayRef<Sliding> counted) {
  Expr counts = tapCounts(x, window, counted);
  std::vector<double> divisors = counts.values();
  if (llvm::all_equal(divisors))
    return pool(ReduceKind::Sum, x, window, 1 / divisors[0]);
  return pool(ReduceKind::Sum, x, window) * (1 / counts);
}

} // namespace npu::frontend
