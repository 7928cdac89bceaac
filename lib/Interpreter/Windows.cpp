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
      channels(shapeOf(op->getResult(0)).back()) {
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

template <typename T>
std::vector<T> ProductShape::sums(ArrayRef<T> input,
                                  ArrayRef<T> weights) const {
  std::vector<T> result(positions * channels);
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

template std::vector<float> ProductShape::sums(ArrayRef<float>,
                                               ArrayRef<float>) const;
template std::vector<double> ProductShape::sums(ArrayRef<double>,
                                                ArrayRef<double>) const;
template std::vector<uint64_t> ProductShape::sums(ArrayRef<uint64_t>,
                                                  ArrayRef<uint64_t>) const;
