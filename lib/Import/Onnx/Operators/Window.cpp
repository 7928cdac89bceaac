// Convolutions and pooling.
#include "Onnx/Table.h"

namespace npu::frontend {

namespace {
enum class AutoPad : uint8_t { NotSet, SameUpper, SameLower, Valid };
constexpr auto enumNames(AutoPad) {
  return std::array{"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};
}

enum class Activation : uint8_t { None, Silu, Swish };
constexpr auto enumNames(Activation) {
  return std::array{"none", "silu", "swish"};
}
} // namespace

using Slidings = SmallVector<Sliding, 3>;

static bool isSame(AutoPad mode) {
  return mode == AutoPad::SameUpper || mode == AutoPad::SameLower;
}

/// An attribute with so many values; an empty list means the default too.
static Shape perAxis(Node &n, StringRef name, size_t count, int64_t fallback) {
  Shape values = n.getInts(name, Shape(count, fallback));
  if (values.size() != count)
    refuse("expected {0} values in '{1}', got {2}", count, name, values.size());
  return values;
}

/// The window, with only the padding that `pads` gives.
static Slidings readWindow(Node &n, ArrayRef<int64_t> kernel) {
  size_t rank = kernel.size();
  Shape strides = perAxis(n, "strides", rank, 1);
  Shape dilations = perAxis(n, "dilations", rank, 1);
  Shape pads = perAxis(n, "pads", 2 * rank, 0);
  if (rank == 0 || *llvm::min_element(join({kernel, strides, dilations})) < 1)
    refuse("expected positive kernel sizes, strides and dilations");
  Slidings window;
  for (size_t axis = 0; axis < rank; ++axis)
    checkedCount(
        window
            .emplace_back(Sliding{kernel[axis], strides[axis], dilations[axis],
                                  pads[axis], pads[rank + axis]})
            .span());
  return window;
}

static Slidings paddedWindow(Node &n, const Expr &x, ArrayRef<int64_t> kernel) {
  Slidings window = readWindow(n, kernel);
  auto mode = n.getEnum<AutoPad>("auto_pad");
  if (mode == AutoPad::NotSet)
    return window;
  for (auto [index, axis] : llvm::enumerate(window)) {
    int64_t size = x.size(2 + index);
    int64_t reach = (size - 1) / axis.stride * axis.stride + axis.span();
    int64_t total = isSame(mode) ? std::max<int64_t>(reach - size, 0) : 0;
    axis.low = mode == AutoPad::SameLower ? total - total / 2 : total / 2;
    axis.high = total - axis.low;
  }
  return window;
}

static Shape kernelOf(Node &n, const Expr &weights) {
  Shape kernel(ArrayRef(weights.shape()).drop_front(weights.axis(2)));
  if (Shape stated = n.getInts("kernel_shape", kernel); stated != kernel)
    refuse("kernel_shape is {0}, but the weights have {1}", str(stated),
           str(kernel));
  return kernel;
}

Slidings convWindow(Node &n, const Expr &x, const Expr &weights) {
  return paddedWindow(n, x, kernelOf(n, weights));
}

Expr importConv(Node &n, const Expr &x, const Expr &weights) {
  return conv(x, weights, convWindow(n, x, weights), n.getInt("group", 1));
}

static Expr withBias(const Expr &y, const Expr &bias) {
  return bias ? y + along(bias, y, 1) : y;
}

static Expr importConvTranspose(Node &n) {
  Expr x = n[0];
  Slidings window = readWindow(n, kernelOf(n, n[1]));
  auto mode = n.getEnum<AutoPad>("auto_pad");
  Shape extra = perAxis(n, "output_padding", window.size(), 0);
  Shape sizes = n.getInts("output_shape");
  if (!sizes.empty() && sizes.size() < window.size())
    refuse("expected {0} values in 'output_shape'", window.size());
  for (auto [index, axis] : llvm::enumerate(window)) {
    if (sizes.empty() && !isSame(mode)) {
      axis.high -= extra[index];
      continue;
    }
    int64_t input = x.size(2 + index);
    int64_t size = sizes.empty()
                       ? input * axis.stride
                       : ArrayRef(sizes).take_back(window.size())[index];
    int64_t cut = (input - 1) * axis.stride + axis.span() - size;
    int64_t total = std::max<int64_t>(cut + extra[index], 0);
    axis.low = mode == AutoPad::SameUpper ? total / 2 : total - total / 2;
    axis.high = cut - axis.low;
  }
  return convTranspose(x, n[1], n.optional(2), window, n.getInt("group", 1));
}

static Exprs causalConvWithState(Node &n) {
  Expr x = n[0];
  Sliding axis{.kernel = n[1].size(2), .dilation = n.getInt("dilation", 1)};
  int64_t history = axis.span() - 1;
  Expr padded = n.has(3) ? concat({n[3], x}, 2) : pad(x, 2, history, 0);
  Expr y = withBias(conv(padded, n[1], axis, x.size(1)), n.optional(2));
  if (n.getEnum<Activation>("activation") != Activation::None)
    y = y * sigmoid(y);
  return {y, slice(padded, 2, {x.size(2), history})};
}

/// With `ceil_mode`, pads the end for one more window, unless that would start
/// in the padding.
static Slidings roundedUp(Node &n, const Expr &x, Slidings window) {
  if (!n.getFlag("ceil_mode"))
    return window;
  for (auto [index, axis] : llvm::enumerate(window)) {
    int64_t end = axis.low + x.size(2 + index);
    int64_t last =
        llvm::divideCeilSigned(end + axis.high - axis.span(), axis.stride);
    if (last * axis.stride >= end)
      --last;
    axis.high = std::max<int64_t>(last * axis.stride + axis.span() - end, 0);
  }
  return window;
}

static Slidings poolWindow(Node &n) {
  return roundedUp(n, n[0], paddedWindow(n, n[0], n.getInts("kernel_shape")));
}

Expr importAveragePool(Node &n, const Expr &x) {
  Slidings window = paddedWindow(n, x, n.getInts("kernel_shape"));
  return averagePool(x, roundedUp(n, x, window),
                     n.getFlag("count_include_pad") ? window
                                                    : Slidings(window.size()));
}

/// Each element's index as MaxPool counts it.
static Expr elementIndices(const Expr &x, bool columnMajor) {
  Shape order = identityOrder(x.rank());
  if (columnMajor)
    std::reverse(order.begin() + 2, order.end());
  return x.graph()
      .iota(x.count(), 0, 1)
      .reshape(permuted(x.shape(), order))
      .transpose(order);
}

static Exprs maxPool(Node &n) {
  Expr x = n[0];
  Slidings window = poolWindow(n);
  Expr largest = pool(ReduceKind::Max, x, window);
  bool columnMajor = n.getFlag("storage_order");
  if (!n.wants(1))
    return {largest};
  auto taps = windowTaps(x, window, 0);
  auto indices = windowTaps(elementIndices(x, columnMajor), window, -1);
  Expr first = n.graph().full({}, -1, int32);
  for (auto [tap, index] :
       llvm::zip(llvm::reverse(taps), llvm::reverse(indices)))
    first = where(equal(tap, largest) & (index >= 0), index, first);
  return {largest, first.retyped(int64)};
}

template <bool isGlobal>
static Expr lpPool(Node &n) {
  auto p = static_cast<double>(n.getInt("p", 2));
  if (p < 1)
    refuse("expected a positive p, got {0:f0}", p);
  Expr powers = pow(abs(n[0]), p);
  return pow(isGlobal ? sum(powers, axesFrom(powers, 2))
                      : pool(ReduceKind::Sum, powers, poolWindow(n)),
             1 / p);
}

static Expr col2Im(Node &n) {
  Expr x = n[0];
  Shape kernel = n.ints(2);
  Slidings window = readWindow(n, kernel);
  Shape shape = join({x.size(0), x.size(1) / checkedCount(kernel), n.ints(1)});
  Expr positions = n.graph().iota(checkedCount(shape), 0, 1).reshape(shape);
  return scatterAdd(shape, stack(windowTaps(positions, window, -1), 2), x);
}

Family windowOperators() {
  return {"Convolution and pooling",
          {{"AveragePool", [](Node &n) { return importAveragePool(n, n[0]); }},
           {"CausalConvWithState", causalConvWithState},
           {"Col2Im", col2Im},
           {"Conv",
            [](Node &n) {
              return withBias(importConv(n, n[0], n[1]), n.optional(2));
            }},
           {"ConvTranspose", importConvTranspose},
           {"GlobalAveragePool",
            [](Node &n) { return mean(n[0], axesFrom(n[0], 2)); }},
           {"GlobalLpPool", lpPool<true>},
           {"GlobalMaxPool",
            [](Node &n) {
              return reduce(ReduceKind::Max, n[0], axesFrom(n[0], 2));
            }},
           {"LpPool", lpPool<false>},
           {"MaxPool", maxPool}}};
}

} // namespace npu::frontend
