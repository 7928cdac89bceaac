// The sums of a convolution or a matrix product.
#include "npu/Interpreter/Windows.h"

#include "npu/Numerics/Simd.h"
#include "npu/Numerics/Strides.h"

#include "llvm/Support/Parallel.h"

using namespace mlir;
using namespace npu;

/// The output positions of one parallel task. They are 64 tiles of the matrix
/// product, which all share one packing of the weights.
static constexpr int64_t taskPositions = 384;

ProductShape::ProductShape(ProductOpInterface op)
    : depth(op.getDepth()), inputChannels(shapeOf(op.getInput()).back()),
      channels(shapeOf(op->getResult(0)).back()),
      padding(op.getPaddingValue()) {
  positions = elementCount(shapeOf(op->getResult(0))) / channels;
  if (auto conv = dyn_cast<ConvOp>(op.getOperation())) {
    window = conv.getWindow();
    groups = static_cast<int64_t>(conv.getGroups());
  } else {
    weightSets = shapeOf(op.getWeights())[0];
  }
}

/// Runs along the channels, since a group is too small for a matrix product.
template <typename T>
static void addDepthwise(const ProductShape &shape, const T *input,
                         const T *weights, T *sums) {
  int64_t channels = shape.channels;
  std::vector<T> byTap =
      readBox(weights, {shape.depth, channels}, {1, shape.depth});
  withSimd(bestSimd(), [=, taps = byTap.data()] {
    for (int64_t position = 0; position < shape.positions; ++position)
      forEachTap(shape.window, position, [&](int64_t tap, int64_t pixel) {
        for (int64_t n = 0; n < channels; ++n)
          sums[position * channels + n] +=
              input[pixel * channels + n] * taps[tap * channels + n];
      });
  });
}

/// Adds to the rows of `sums`, which start at the position `first`.
template <typename T>
static void addPositions(const ProductShape &shape, const T *input,
                         MatrixView<const T> weights, int64_t first,
                         MatrixView<T> sums) {
  auto isPointwise = [](const WindowAxis &axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 &&
           axis.input == axis.output;
  };
  // Such windows are the input's own rows.
  if (shape.groups == 1 && isPointwise(shape.window.y) &&
      isPointwise(shape.window.x))
    return multiplyAdd<T>(sums,
                          {input + first * shape.depth, sums.rows, shape.depth},
                          weights.transposed());
  std::vector<T> windows(sums.rows * shape.depth);
  int64_t filters = shape.filters();
  for (int64_t group = 0; group < shape.groups; ++group) {
    for (int64_t row = 0; row < sums.rows; ++row)
      shape.gather(input, group, first + row, &windows[row * shape.depth]);
    multiplyAdd<T>(sums.columnRange(group * filters, filters),
                   {windows.data(), sums.rows, shape.depth},
                   weights.rowRange(group * filters, filters).transposed());
  }
}

/// Adds the products of the taps that lie outside the input.
template <typename T>
static void addPadding(const ProductShape &shape, const T *weights, T outside,
                       T *sums) {
  int64_t taps = shape.window.taps(), run = shape.groupInputs();
  std::vector<T> byTap(taps * shape.channels);
  for (int64_t channel = 0; channel < shape.channels; ++channel)
    for (int64_t tap = 0; tap < taps; ++tap, weights += run)
      byTap[tap * shape.channels + channel] =
          outside * std::accumulate(weights, weights + run, T{});
  std::vector<uint8_t> isInside(taps);
  for (int64_t position = 0; position < shape.positions;
       ++position, sums += shape.channels) {
    forEachTap(shape.window, position,
               [&](int64_t tap, int64_t) { isInside[tap] = 1; });
    for (int64_t tap = 0; tap < taps; ++tap)
      if (std::exchange(isInside[tap], 0) == 0)
        std::transform(sums, sums + shape.channels,
                       &byTap[tap * shape.channels], sums, std::plus());
  }
}

template <typename T>
std::vector<T> ProductShape::sums(ArrayRef<T> input, ArrayRef<T> weights,
                                  T outside) const {
  std::vector<T> result(positions * channels);
  if (outside != 0)
    addPadding(*this, weights.data(), outside, result.data());
  if (isDepthwise()) {
    addDepthwise(*this, input.data(), weights.data(), result.data());
    return result;
  }
  int64_t run = positions / weightSets;
  int64_t tasks = llvm::divideCeilSigned(run, taskPositions);
  llvm::parallelFor(0, weightSets * tasks, [&](int64_t task) {
    int64_t set = task / tasks, offset = task % tasks * taskPositions;
    int64_t first = set * run + offset;
    addPositions<T>(*this, input.data(),
                    {&weights[set * channels * depth], channels, depth}, first,
                    {&result[first * channels],
                     std::min(taskPositions, run - offset), channels});
  });
  return result;
}

template std::vector<float> ProductShape::sums(ArrayRef<float>, ArrayRef<float>,
                                               float) const;
template std::vector<double> ProductShape::sums(ArrayRef<double>,
                                                ArrayRef<double>, double) const;
template std::vector<uint64_t>
ProductShape::sums(ArrayRef<uint64_t>, ArrayRef<uint64_t>, uint64_t) const;
