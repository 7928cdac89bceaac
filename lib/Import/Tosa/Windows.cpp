// Products, pooling and resizing. TOSA's images are channels-last.
#include "Tosa/Operator.h"
#include "Tosa/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

namespace npu::frontend {

using T = const TosaOperator &;

static Expr channelsFirst(const Expr &x) { return moveAxis(x, -1, 1); }
static Expr channelsLast(const Expr &x) { return moveAxis(x, 1, -1); }

static SmallVector<Sliding> windowOf(T t, ArrayRef<int64_t> kernel,
                                     ArrayRef<int64_t> pads) {
  Shape strides = t.getInts("stride");
  Shape dilations = t.op->getInherentAttr("dilation") ? t.getInts("dilation")
                                                      : Shape(kernel.size(), 1);
  if (strides.size() != kernel.size() || *llvm::min_element(strides) < 1)
    refuse("the strides {0} do not fit the kernel {1}", str(strides),
           str(kernel));
  SmallVector<Sliding> window;
  for (size_t n = 0; n < kernel.size(); ++n)
    window.push_back(
        {kernel[n], strides[n], dilations[n], pads[2 * n], pads[2 * n + 1]});
  return window;
}

static Expr convolution(T t, const Expr &weights, int64_t groups) {
  auto window =
      windowOf(t, ArrayRef(weights.shape()).drop_front(2), t.getInts("pad"));
  Expr y = conv(channelsFirst(t.centred(0, 3)), weights, window, groups);
  return channelsLast(y + along(t.real(2), y, 1));
}

static Expr denseConvolution(T t) {
  return convolution(t, channelsFirst(t.centred(1, 4)), 1);
}

static Expr depthwiseConvolution(T t) {
  Expr weights = t.centred(1, 4);
  Expr filters = weights.reshape({weights.size(0), weights.size(1), -1, 1});
  return convolution(t, filters.transpose({2, 3, 0, 1}), weights.size(2));
}

static Expr transposedConvolution(T t) {
  Expr weights = t.centred(1, 4).transpose({3, 0, 1, 2});
  Shape cuts = llvm::map_to_vector<4>(t.getInts("out_pad"), std::negate());
  return channelsLast(convTranspose(
      channelsFirst(t.centred(0, 3)), weights, t.real(2),
      windowOf(t, ArrayRef(weights.shape()).drop_front(2), cuts), 1));
}

static Expr batchedMatMul(T t) {
  Expr a = t.centred(0, 2), b = t.centred(1, 3);
  if (a.size(0) != b.size(0))
    refuse("the batches of {0} and {1} differ", str(a.shape()), str(b.shape()));
  return matmul(a, b);
}

static SmallVector<Sliding> poolWindow(T t) {
  return windowOf(t, t.getInts("kernel"), t.getInts("pad"));
}

/// The specification divides integers by multiplying with a reciprocal that is
/// a little too large, so that halves round away from zero.
static Expr averageOfIntegers(const Expr &x, Scalar type,
                              ArrayRef<Sliding> window) {
  Expr counts = tapCounts(x, window, {{}, {}});
  std::vector<double> taps = counts.values();
  auto bitsAt = [&](int64_t index) {
    return llvm::Log2_64_Ceil(static_cast<uint64_t>(taps[index]));
  };
  auto multiplierAt = [&](int64_t index) {
    constexpr int64_t justOverOne = (1 << 30) + 1;
    return (justOverOne << bitsAt(index)) / static_cast<int64_t>(taps[index]);
  };
  Scaling reciprocal{x.graph().tabulate(counts.shape(), int32, multiplierAt),
                     x.graph().tabulate(counts.shape(), int32, bitsAt) + 30};
  double largestSum = *llvm::max_element(taps) * std::exp2(type.bits);
  Expr terms = largestSum <= Scaling::mostInFloats ? x : inType(x, int32);
  return reciprocal.apply(pool(ReduceKind::Sum, terms, window), type);
}

static Expr averagePooling(T t) {
  Expr x = channelsFirst(t.centred(0, 1));
  Scalar type = t.resultType();
  if (type.isFloat())
    return channelsLast(averagePool(x, poolWindow(t), {{}, {}}));
  Expr y = channelsLast(averageOfIntegers(x, type, poolWindow(t)));
  return saturate(y + convert(t[2], y.type()).reshape({}), type);
}

static Expr maxPooling(T t) {
  return channelsLast(
      pool(ReduceKind::Max, channelsFirst(t.real(0)), poolWindow(t)));
}

static Expr resize(T t) {
  Shape scales = t.ints(1, 4), offsets = t.ints(2, 2), borders = t.ints(3, 2);
  if (*llvm::min_element(scales) < 1)
    refuse("expected positive scales, got {0}", str(scales));
  bool isNearest = cast<tosa::ResizeOp>(t.op).getMode() ==
                   tosa::ResizeMode::NEAREST_NEIGHBOR;
  // Integers are interpolated without the division, and in floats only where
  // those are exact.
  bool divides = t.resultType().isFloat();
  bool fitsFloats = scales[0] * scales[2] <= Scaling::mostInFloats / 256;
  Expr x = isNearest || divides || fitsFloats ? t.real(0) : t[0].retyped(int32);
  SmallVector<Resampling> axes;
  for (int64_t n : {0, 1}) {
    int64_t unit = scales[2 * n], step = scales[2 * n + 1], offset = offsets[n];
    int64_t last = x.size(1 + n) - 1;
    auto taps = [=](int64_t position) -> Taps {
      int64_t y = position * step + offset;
      int64_t left = llvm::divideFloorSigned(y, unit);
      double whole = divides ? 1 : unit;
      double share = (y - left * unit) * whole / unit;
      auto pixel = [&](int64_t index) {
        return std::clamp<int64_t>(index, 0, last);
      };
      if (isNearest)
        return {{pixel(2 * share < whole ? left : left + 1), 1}};
      return {{pixel(left), whole - share}, {pixel(left + 1), share}};
    };
    axes.push_back(
        {1 + n, (last * unit - offset + borders[n]) / step + 1, taps});
  }
  return resample(x, axes);
}

TosaFamily tosaWindows() {
  return {{"avg_pool2d", averagePooling},
          {"conv2d", denseConvolution},
          {"conv3d", denseConvolution},
          {"depthwise_conv2d", depthwiseConvolution},
          {"matmul", batchedMatMul},
          {"max_pool2d", maxPooling},
          {"resize", resize},
          {"transpose_conv2d", transposedConvolution}};
}

} // namespace npu::frontend
