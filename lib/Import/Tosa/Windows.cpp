// Products, pooling and resizing. TOSA's images are channels-last.
#include "Tosa/Patterns.h"
#include "Tosa/Scaling.h"

using namespace mlir;

namespace npu::frontend {

static Expr channelsFirst(const Expr &x) { return moveAxis(x, -1, 1); }
static Expr channelsLast(const Expr &x) { return moveAxis(x, 1, -1); }

/// Saturates to 32 bits, so that arithmetic on an attribute cannot overflow.
static Shape bounded(ArrayRef<int64_t> sizes) {
  return llvm::map_to_vector<4>(sizes, [](int64_t size) {
    return std::clamp<int64_t>(size, INT32_MIN, INT32_MAX);
  });
}

/// The pads come in a pair for each axis.
template <typename Op>
static SmallVector<Sliding> windowOf(Op op, ArrayRef<int64_t> kernel,
                                     ArrayRef<int64_t> pads) {
  Shape strides = bounded(op.getStride()), dilations(kernel.size(), 1);
  if constexpr (requires { op.getDilation(); })
    dilations = bounded(op.getDilation());
  if (strides.size() != kernel.size() || *llvm::min_element(strides) < 1)
    refuse("the strides {0} do not fit the kernel {1}", str(strides),
           str(kernel));
  SmallVector<Sliding> window;
  for (size_t n = 0; n < kernel.size(); ++n)
    window.push_back(
        {kernel[n], strides[n], dilations[n], pads[2 * n], pads[2 * n + 1]});
  return window;
}

template <typename Op>
static Expr convolution(Op op, const TosaValues &values, const Expr &weights,
                        int64_t groups) {
  auto window = windowOf(op, ArrayRef(weights.shape()).drop_front(2),
                         bounded(op.getPad()));
  Expr x = values.centred(op.getInput(), op.getInputZp());
  Expr y = conv(channelsFirst(x), weights, window, groups);
  return channelsLast(y + along(values.real(op.getBias()), y, 1));
}

template <typename Op>
static Expr denseConvolution(Op op, const TosaValues &values) {
  Expr weights = values.centred(op.getWeight(), op.getWeightZp());
  return convolution(op, values, channelsFirst(weights), 1);
}

static Expr depthwiseConvolution(tosa::DepthwiseConv2DOp op,
                                 const TosaValues &values) {
  Expr weights = values.centred(op.getWeight(), op.getWeightZp());
  Expr filters = weights.reshape({weights.size(0), weights.size(1), -1, 1});
  return convolution(op, values, filters.transpose({2, 3, 0, 1}),
                     weights.size(2));
}

static Expr transposedConvolution(tosa::TransposeConv2DOp op,
                                  const TosaValues &values) {
  Expr weights =
      values.centred(op.getWeight(), op.getWeightZp()).transpose({3, 0, 1, 2});
  Shape cuts = llvm::map_to_vector<4>(bounded(op.getOutPad()), std::negate());
  return channelsLast(convTranspose(
      channelsFirst(values.centred(op.getInput(), op.getInputZp())), weights,
      values.real(op.getBias()),
      windowOf(op, ArrayRef(weights.shape()).drop_front(2), cuts), 1));
}

static Expr batchedMatMul(tosa::MatMulOp op, const TosaValues &values) {
  Expr a = values.centred(op.getA(), op.getAZp()),
       b = values.centred(op.getB(), op.getBZp());
  if (a.size(0) != b.size(0))
    refuse("the batches of {0} and {1} differ", str(a.shape()), str(b.shape()));
  return matmul(a, b);
}

template <typename Op>
static SmallVector<Sliding> poolWindow(Op op) {
  return windowOf(op, bounded(op.getKernel()), bounded(op.getPad()));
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

static Expr averagePooling(tosa::AvgPool2dOp op, const TosaValues &values) {
  Expr x = channelsFirst(values.centred(op.getInput(), op.getInputZp()));
  Scalar type = scalarOf(op.getOutput());
  if (type.isFloat())
    return channelsLast(averagePool(x, poolWindow(op), {{}, {}}));
  Expr y = channelsLast(averageOfIntegers(x, type, poolWindow(op)));
  return saturate(y + convert(values[op.getOutputZp()], y.type()).reshape({}),
                  type);
}

static Expr maxPooling(tosa::MaxPool2dOp op, const TosaValues &values) {
  return channelsLast(pool(ReduceKind::Max,
                           channelsFirst(values.real(op.getInput())),
                           poolWindow(op)));
}

static Expr resize(tosa::ResizeOp op, const TosaValues &values) {
  Shape scales = values.ints(op.getScaleMutable(), 4),
        offsets = values.ints(op.getOffsetMutable(), 2),
        borders = values.ints(op.getBorderMutable(), 2);
  if (*llvm::min_element(scales) < 1)
    refuse("expected positive scales, got {0}", str(scales));
  bool isNearest = op.getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR;
  // TOSA interpolates integers without dividing by the scales. They are held as
  // floats only if a byte, of 256 values, times both scales is exact in one.
  bool divides = scalarOf(op.getOutput()).isFloat();
  bool fitsFloats = scales[0] * scales[2] <= Scaling::mostInFloats / 256;
  Expr x = isNearest || divides || fitsFloats
               ? values.real(op.getInput())
               : values[op.getInput()].retyped(int32);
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

void populateTosaWindows(TosaConversion &conversion) {
  conversion.add<tosa::AvgPool2dOp>(averagePooling);
  conversion.add<tosa::Conv2DOp>(denseConvolution<tosa::Conv2DOp>);
  conversion.add<tosa::Conv3DOp>(denseConvolution<tosa::Conv3DOp>);
  conversion.add<tosa::DepthwiseConv2DOp>(depthwiseConvolution);
  conversion.add<tosa::MatMulOp>(batchedMatMul);
  conversion.add<tosa::MaxPool2dOp>(maxPooling);
  conversion.add<tosa::ResizeOp>(resize);
  conversion.add<tosa::TransposeConv2DOp>(transposedConvolution);
}

} // namespace npu::frontend
