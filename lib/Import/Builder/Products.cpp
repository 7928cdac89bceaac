// Matrix products and convolutions of any rank, as npu.matmul and npu.conv.
#include "Builder/Pieces.h"

using namespace mlir;

namespace npu::frontend {

static SmallVector<Expr> productOperands(const Expr &x, const Expr &weights,
                                         int64_t channels) {
  if (!x.type().isFloat() || !weights.type().isFloat())
    refuse("expected floats to multiply, got {0} and {1}", x.type().str(),
           weights.type().str());
  return {x, weights, x.graph().full(channels, 1), x.graph().full(channels, 0)};
}

static Expr emitMatMul(const Expr &x, const Expr &weights) {
  int64_t channels = weights.size(1);
  return x.graph().emit(
      productOperands(x, weights, channels), {x.size(0), x.size(1), channels},
      x.type(), [](OpBuilder &builder, Location at, Type type, ValueRange in) {
        return MatMulOp::create(builder, at, type, in);
      });
}

/// `[..., K]` by one matrix `[N, K]`. The rows go in the order they are stored,
/// and a constant matrix follows the order of each row's elements.
static Expr contractRows(Expr x, Expr matrix) {
  Shape rows(ArrayRef(x.shape()).drop_back()), factors{x.size(-1)};
  int64_t depth = x.size(-1), channels = matrix.size(0);
  if (auto all = x.layout().factors(x.shape()); all && matrix.isConstant())
    factors = all->back();
  x = x.reshape(join({rows, factors}));
  Shape outer, inner, columns{0};
  for (int64_t axis : x.order()) {
    bool isRow = axis < std::ssize(rows);
    (isRow ? outer : inner).push_back(axis);
    if (!isRow)
      columns.push_back(axis - std::ssize(rows) + 1);
  }
  matrix = matrix.reshape(join({channels, factors})).transpose(columns);
  return emitMatMul(x.transpose(join({outer, inner})).reshape({1, -1, depth}),
                    matrix.reshape({1, channels, depth}))
      .reshape(join({permuted(rows, outer), channels}))
      .transpose(join({inverted(outer), std::ssize(rows)}));
}

Expr contract(const Expr &a, const Expr &b) {
  int64_t rows = a.size(-2), channels = b.size(-2), depth = a.size(-1);
  if (b.size(-1) != depth)
    refuse("cannot multiply rows of {0} elements by columns of {1}", depth,
           b.size(-1));
  if (a.isConstant() && !b.isConstant())
    return moveAxis(contract(b, a), -1, -2);
  Shape batch = broadcastShapes(ArrayRef(a.shape()).drop_back(2),
                                ArrayRef(b.shape()).drop_back(2));
  Shape shape = join({batch, rows, channels});
  if (a.count() == 0 || b.count() == 0)
    return a.graph().full(shape, 0, a.type());
  if (b.count() == channels * depth)
    return contractRows(a, b.reshape({channels, depth})).reshape(shape);
  auto batched = [&](const Expr &x, int64_t size) {
    return broadcast(x, join({batch, size, depth})).reshape({-1, size, depth});
  };
  Expr left = batched(a, rows);
  return emitMatMul(left, batched(b, channels)).reshape(shape);
}

Expr matmul(const Expr &a, const Expr &b) {
  if (a.rank() == 1)
    return squeeze(matmul(unsqueeze(a, 0), b), b.rank() == 1 ? -1 : -2);
  if (b.rank() == 1)
    return squeeze(contract(a, unsqueeze(b, 0)), -1);
  return contract(a, moveAxis(b, -1, -2));
}

/// Only npu.matmul takes computed weights, so this copies the windows into a
/// matrix (im2col).
static Expr convByPatches(const Expr &x, const Expr &weights,
                          ArrayRef<Sliding> window, int64_t groups) {
  Shape shape = windowedShape(x, window);
  shape[1] = weights.size(0);
  int64_t depth = weights.count() / shape[1];
  Expr patches =
      stack(windowTaps(x, window, 0), 2).reshape({shape[0], groups, depth, -1});
  Expr filters = weights.reshape({groups, -1, depth});
  return moveAxis(contract(moveAxis(patches, 2, 3), filters), 2, 3)
      .reshape(shape);
}

/// Multiplies each channel by its own filter, one of `[1, C, kernel...]`, on
/// the vector unit.
static Expr correlate(const Expr &x, const Expr &filters,
                      ArrayRef<Sliding> window) {
  // A tap is two slices, a product and a sum.
  constexpr int64_t stepsPerTap = 4;
  // This many channels fill a vector of `edge`. With fewer, rows may be longer.
  constexpr int64_t manyChannels = 32;
  Shape shape = windowedShape(x, window), order = identityOrder(x.rank());
  if (shape[1] >= std::min(shape.back(), manyChannels) ||
      window.back().stride > 1)
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  Shape back = inverted(order), stored = permuted(shape, order);
  auto inOrder = [&](const Expr &tensor) {
    return tensor.transpose(order).packed().transpose(back);
  };
  Expr image = inOrder(x), weights = inOrder(filters);
  auto compute = [&](ArrayRef<Span> box) {
    Shape low, high;
    SmallVector<Sliding> inner, single;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      Sliding sliding = axis < 2 ? Sliding() : window[axis - 2];
      Span span = box[back[axis]];
      low.push_back(sliding.low - span.first * sliding.stride);
      high.push_back((span.size - 1) * sliding.stride + sliding.span() -
                     low.back() - x.size(axis));
      if (axis >= 2) {
        inner.push_back({sliding.kernel, sliding.stride, sliding.dilation});
        single.push_back({sliding.kernel});
      }
    }
    SmallVector<Expr> taps = windowTaps(pad(image, low, high), inner, 0);
    Expr total;
    for (auto [tap, weight] : llvm::zip(
             taps, windowTaps(slice(weights, 1, box[back[1]]), single, 0))) {
      Expr term = tap.transpose(order) * weight.transpose(order);
      total = total ? term + total : term;
    }
    return total;
  };
  int64_t steps = stepsPerTap * filters.count() / shape[1];
  return inPieces(x.graph(), stored, stored, steps, compute).transpose(back);
}

/// With one filter in a group, copying the windows would take longer than
/// multiplying them where they lie.
static Expr convByTaps(const Expr &x, const Expr &weights,
                       ArrayRef<Sliding> window) {
  Shape shape = weights.shape();
  shape[0] = 1;
  shape[1] = x.size(1);
  Expr channels = correlate(x, weights.reshape(shape), window);
  ArrayRef<int64_t> positions = ArrayRef(channels.shape()).drop_front(2);
  return squeeze(
      sum(channels.reshape(join({x.size(0), weights.size(0), -1, positions})),
          2),
      2);
}

static Expr convolve(const Expr &x, const Expr &weights,
                     ArrayRef<Sliding> window, int64_t groups,
                     std::optional<int64_t> macs);

/// Interleaving groups of fewer channels than this takes longer than a
/// convolution for each of the parts.
static constexpr int64_t narrowGroup = 8;

/// Part `index` of `count` even ones.
static std::optional<int64_t> shareOf(std::optional<int64_t> macs,
                                      int64_t index, int64_t count) {
  return macs ? std::optional((*macs + index) / count) : std::nullopt;
}

/// Removes the first spatial axis, by merging its positions into the batch and
/// its taps into the channels. Narrow groups add up a convolution for each tap.
static Expr convByDepth(const Expr &x, const Expr &weights,
                        ArrayRef<Sliding> window, int64_t groups,
                        std::optional<int64_t> macs) {
  Sliding depth = window.front();
  checkSteps(depth.kernel);
  int64_t batch = x.size(0), layers = depth.positions(x.size(2));
  Expr padded = pad(moveAxis(x, 1, -1).packed(), 1, depth.low, depth.high);
  SmallVector<Expr> taps;
  for (int64_t tap = 0; tap < depth.kernel; ++tap)
    taps.push_back(
        slice(padded, 1, {tap * depth.dilation, layers, depth.stride})
            .reshape({-1, groups, weights.size(1)}));
  int64_t step = groups > 1 && weights.size(1) < narrowGroup ? 1 : depth.kernel;
  Expr y;
  for (int64_t tap = 0; tap < depth.kernel; tap += step) {
    Expr planes = concat(ArrayRef(taps).slice(tap, step), -1)
                      .reshape(join({batch * layers,
                                     ArrayRef(x.shape()).drop_front(3), -1}));
    Expr filters =
        moveAxis(slice(weights, 2, {tap, step}), 2, 1)
            .reshape(join({weights.size(0), -1,
                           ArrayRef(weights.shape()).drop_front(3)}));
    Expr part = convolve(moveAxis(planes, -1, 1), filters, window.drop_front(),
                         groups, shareOf(macs, tap, depth.kernel / step));
    y = y ? part + y : part;
  }
  return moveAxis(
      y.reshape(join({batch, layers, ArrayRef(y.shape()).drop_front()})), 1, 2);
}

static Expr convolve(const Expr &x, const Expr &weights,
                     ArrayRef<Sliding> window, int64_t groups,
                     std::optional<int64_t> macs) {
  Shape shape = windowedShape(x, window);
  if (!weights.isConstant()) {
    // A window of one tap needs no copy to be a matrix.
    bool isMatrix = groups == 1 && weights.count() == x.size(1);
    return weights.size(0) == groups && !isMatrix
               ? convByTaps(x, weights, window)
               : convByPatches(x, weights, window, groups);
  }
  auto isPointwise = [](Sliding axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.low + axis.high == 0;
  };
  if (window.size() > 2 && llvm::all_of(window.drop_front(), isPointwise)) {
    auto flat = [](const Expr &y) {
      return y.reshape(join({ArrayRef(y.shape()).take_front(3), -1}));
    };
    shape[1] = weights.size(0);
    return convolve(flat(x), flat(weights), window.take_front(2), groups, macs)
        .reshape(shape);
  }
  if (window.size() > 2)
    return convByDepth(x, weights, window, groups, macs);
  if (window.size() == 1)
    return squeeze(convolve(unsqueeze(x, 2), unsqueeze(weights, 2),
                            {Sliding(), window[0]}, groups, macs),
                   2);
  Sliding y = window[0], w = window[1];
  auto create = [&](OpBuilder &builder, Location at, Type type, ValueRange in) {
    auto op =
        ConvOp::create(builder, at, type, in[0], in[1], in[2], in[3],
                       Shape{y.stride, w.stride}, Shape{y.dilation, w.dilation},
                       Shape{y.low, w.low, y.high, w.high}, groups,
                       DenseF32ArrayAttr(), IntegerAttr());
    op.setSourceMacs(macs);
    return op;
  };
  int64_t channels = weights.size(0);
  Expr result = x.graph().emit(
      productOperands(moveAxis(x, 1, 3), moveAxis(weights, 1, 3), channels),
      {shape[0], shape[2], shape[3], channels}, x.type(), create);
  return moveAxis(result, 3, 1);
}

static void checkFilters(const Expr &x, const Expr &weights, int64_t groups,
                         int64_t channels) {
  if (weights.rank() != x.rank() || weights.count() == 0 || x.count() == 0 ||
      groups < 1 || weights.size(0) % groups != 0 || channels != x.size(1))
    refuse(
        "weights of shape {0} in {1} groups do not fit an input of shape {2}",
        str(weights.shape()), groups, str(x.shape()));
}

Expr conv(const Expr &x, const Expr &weights, ArrayRef<Sliding> window,
          int64_t groups) {
  checkFilters(x, weights, groups, weights.size(1) * groups);
  return convolve(x, weights, window, groups, std::nullopt);
}

namespace {
/// One axis of a transposed convolution. Each of the `stride` phases of its
/// result is an ordinary convolution, with every stride-th tap.
struct Phases {
  Phases(Sliding axis, int64_t input) {
    int64_t size =
        (input - 1) * axis.stride + axis.span() - axis.low - axis.high;
    if (size < 1)
      refuse("the padding leaves nothing of the result");
    int64_t taps = llvm::divideCeilSigned(axis.span(), axis.stride);
    int64_t first = llvm::divideFloorSigned(axis.low, axis.stride);
    int64_t last = llvm::divideFloorSigned(axis.low + size - 1, axis.stride);
    window = {
        .kernel = taps, .low = taps - 1 - first, .high = last + 1 - input};
    kept = {axis.low - first * axis.stride, size};
  }
  Sliding window;
  Span kept;
};
} // namespace

/// Makes a kernel's axis into two: the phase, and that phase's taps.
static Expr splitPhases(const Expr &weights, int64_t axis, Sliding sliding,
                        int64_t taps) {
  auto source = [&](int64_t index) {
    int64_t offset = index / taps + (taps - 1 - index % taps) * sliding.stride;
    return offset % sliding.dilation == 0 ? offset / sliding.dilation : -1;
  };
  return take(weights, axis,
              weights.graph().tabulate({sliding.stride, taps}, int32, source));
}

/// Interleaves an image for each phase, given in row-major order. Joining the
/// phases of one axis along the next does that, so each is computed in place.
static Expr joinPhases(ArrayRef<Expr> phases, ArrayRef<int64_t> strides) {
  SmallVector<Expr> parts;
  for (const Expr &phase : phases)
    parts.push_back(moveAxis(phase, 1, -1).packed());
  Shape shape = parts[0].shape();
  for (int64_t n = std::ssize(strides); n-- > 0;) {
    SmallVector<Expr> joined;
    for (ArrayRef<Expr> rest = parts; !rest.empty();
         rest = rest.drop_front(strides[n]))
      joined.push_back(concat(rest.take_front(strides[n]), 2 + n));
    parts = joined;
    shape[1 + n] *= strides[n];
  }
  return moveAxis(parts[0].reshape(shape), -1, 1);
}

Expr convTranspose(const Expr &x, const Expr &weights, const Expr &bias,
                   ArrayRef<Sliding> window, int64_t groups) {
  checkFilters(x, weights, groups, weights.size(0));
  int64_t rank = std::ssize(window), share = weights.size(1);
  Expr input = x, filters = weights.reshape(join(
                      {groups, -1, ArrayRef(weights.shape()).drop_front()}));
  SmallVector<Sliding> inner;
  SmallVector<Span> kept{{0, x.size(0)}, {0, groups * share}};
  Shape strides, taps, phaseAxes, tapAxes;
  for (auto [n, axis] : llvm::enumerate(window)) {
    Phases phases(axis, x.size(2 + n));
    Sliding &sliding = inner.emplace_back(phases.window);
    input = pad(input, 2 + n, std::min<int64_t>(sliding.low, 0),
                std::min<int64_t>(sliding.high, 0));
    sliding.low = std::max<int64_t>(sliding.low, 0);
    sliding.high = std::max<int64_t>(sliding.high, 0);
    filters = splitPhases(filters, 3 + 2 * n, axis, sliding.kernel);
    kept.push_back(phases.kept);
    strides.push_back(axis.stride);
    taps.push_back(sliding.kernel);
    phaseAxes.push_back(3 + 2 * n);
    tapAxes.push_back(4 + 2 * n);
  }
  filters = filters.transpose(join({int64_t{0}, phaseAxes, {2, 1}, tapAxes}));
  Shape filterShape = join({-1, x.size(1) / groups, taps});
  int64_t macs = x.count() * (weights.count() / x.size(1));
  auto withBias = [&](const Expr &y) {
    return bias ? y + along(bias, y, 1) : y;
  };

  // With more phases, those of one group fill the array and the transposer.
  constexpr int64_t mostPhases = 64;
  int64_t count = checkedCount(strides);
  if (share < narrowGroup && groups * share >= narrowGroup &&
      count <= mostPhases) {
    filters = filters.reshape({groups, count, -1});
    SmallVector<Expr> phases;
    for (int64_t n = 0; n < count; ++n)
      phases.push_back(
          withBias(convolve(input, pick(filters, 1, n).reshape(filterShape),
                            inner, groups, shareOf(macs, n, count))));
    return slice(joinPhases(phases, strides), kept);
  }
  Expr y = convolve(input, filters.reshape(filterShape), inner, groups, macs);

  // From [N, group, phases..., channel, positions...] to an image.
  ArrayRef<int64_t> positions = ArrayRef(y.shape()).drop_front(2);
  Shape order{0, 1, 2 + rank}, shape{x.size(0), groups * share};
  for (int64_t n = 0; n < rank; ++n) {
    order.append({3 + rank + n, 2 + n});
    shape.push_back(positions[n] * strides[n]);
  }
  Expr image = y.reshape(join({x.size(0), groups, strides, share, positions}))
                   .transpose(order)
                   .reshape(shape);
  return slice(withBias(image), kept);
}

} // namespace npu::frontend
