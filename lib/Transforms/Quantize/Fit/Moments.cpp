// Gathers windows, and multiplies them out.
#include "Fit/Moments.h"

#include "npu/Interpreter/FloatView.h"
#include "npu/Numerics/Strides.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// A covariance of this depth takes 150 MB, and a fit needs three.
static constexpr int64_t deepestCovariance = 6144;
/// How many windows are gathered at a time.
static constexpr int64_t chunkWindows = 1024;

LayerInputs::LayerInputs(const ProductShape &shape,
                         ArrayRef<const Tensor *> tensors)
    : shape(shape), tensors(tensors), codec(tensors[0]->format),
      means(tensors.size() * shape.depth * shape.groups) {
  inParallel(samples(), [&](int64_t sample) {
    FloatView values(*tensors[sample]);
    withSimd(bestSimd(), [&shape, input = ArrayRef<float>(values).data(),
                          sums = &means[sample * shape.depth * shape.groups]] {
      int64_t channels = shape.inputChannels;
      float share = 1 / static_cast<float>(shape.positions);
      for (int64_t position = 0; position < shape.positions; ++position)
        forEachTap(shape.window, position, [&](int64_t tap, int64_t pixel) {
          for (int64_t n = 0; n < channels; ++n)
            sums[tap * channels + n] += share * input[pixel * channels + n];
        });
    });
  });
}

MatrixView<float> LayerInputs::windows(int64_t group, ArrayRef<int64_t> numbers,
                                       std::vector<float> &storage) const {
  int64_t stride = shape.depth + (shape.depth % 64 == 0 ? 16 : 0);
  std::vector<Word> words(numbers.size() * stride, codec.encode(0));
  for (auto [row, number] : llvm::enumerate(numbers))
    shape.gather(tensors[number / shape.positions]->words.data(), group,
                 number % shape.positions, &words[row * stride]);
  storage.resize(words.size());
  codec.decode(words, storage);
  return {storage.data(), std::ssize(numbers), shape.depth, stride};
}

MatrixView<float> LayerInputs::meanWindows(int64_t group,
                                           std::vector<float> &storage) const {
  int64_t run = shape.groupInputs();
  storage = readBox(&means[group * run], {samples() * shape.depth / run, run},
                    {shape.inputChannels, 1});
  return {storage.data(), samples(), shape.depth};
}

/// One window from each of some equal runs, at a place that varies.
static std::vector<int64_t> pickWindows(const LayerInputs &inputs) {
  int64_t depth = inputs.shape.depth;
  int64_t total = inputs.samples() * inputs.shape.positions;
  // Each weight wants many windows, but in a deep layer they cost much.
  constexpr int64_t plenty = 512, enough = 8, affordable = 16384;
  int64_t count =
      std::min({total, plenty * depth, std::max(affordable, enough * depth)});
  std::vector<int64_t> numbers(count);
  for (int64_t n = 0; n < count; ++n) {
    int64_t first = n * total / count, run = (n + 1) * total / count - first;
    numbers[n] = first + (run * scattered(n) >> 32);
  }
  return numbers;
}

static void forEachElement(MatrixView<float> matrix, auto visit) {
  withSimd(bestSimd(), [=] {
    for (int64_t row = 0; row < matrix.rows; ++row)
      for (int64_t k = 0; k < matrix.columns; ++k)
        visit(matrix.data[row * matrix.rowStride + k], row, k);
  });
}

static std::vector<float> columnMeans(MatrixView<float> matrix) {
  std::vector<float> means(matrix.columns);
  forEachElement(matrix,
                 [share = 1 / static_cast<float>(matrix.rows),
                  sums = means.data()](float value, int64_t, int64_t k) {
                   sums[k] += share * value;
                 });
  return means;
}

/// `sums += left * right`, a band of rows to each task.
static void multiplyInBands(MatrixView<float> sums,
                            MatrixView<const float> left,
                            MatrixView<const float> right, bool upperOnly) {
  // Wide enough for the product to run at full speed.
  constexpr int64_t band = 192;
  inParallel(llvm::divideCeilSigned(sums.rows, band), [&](int64_t task) {
    int64_t row = task * band, rows = std::min(band, sums.rows - row);
    int64_t column = upperOnly ? row : 0, columns = sums.columns - column;
    multiplyAdd<float>(sums.block(row, column, rows, columns),
                       left.rowRange(row, rows),
                       right.columnRange(column, columns));
  });
}

/// Copies the upper triangle to the lower, in strips that stay in the cache.
static void mirror(MatrixView<float> matrix) {
  constexpr int64_t strip = 16;
  for (int64_t first = 0; first < matrix.rows; first += strip)
    for (int64_t row = first; row < matrix.rows; ++row)
      for (int64_t k = first; k < std::min(first + strip, row); ++k)
        matrix(row, k) = matrix(k, row);
}

/// What the float weights lose on one chunk, [windows, filters].
static std::vector<float> losses(const WindowSource &source,
                                 MatrixView<float> windows,
                                 MatrixView<float> references) {
  forEachElement(references, [=](float &value, int64_t row, int64_t k) {
    value -= windows.data[row * windows.rowStride + k];
  });
  std::vector<float> lost(windows.rows * source.weights.rows);
  multiplyInBands({lost.data(), windows.rows, source.weights.rows}, references,
                  source.weights.transposed(), /*upperOnly=*/false);
  return lost;
}

/// Adds some of `count` observations, which together have the given weight.
static void observe(MatrixView<float> windows, MutableArrayRef<float> lost,
                    int64_t count, double weight, Moments &moments) {
  int64_t depth = windows.columns, filters = std::ssize(moments.lossMeans);
  auto root =
      static_cast<float>(std::sqrt(weight / static_cast<double>(count)));
  // Past a point more damping would only drown what the others tell.
  float scarcity = std::min(float(depth) / float(count), 30.0F);
  forEachElement(
      windows,
      [=, means = moments.means.data(), variances = moments.variances.data(),
       doubts = moments.doubts.data()](float &value, int64_t, int64_t k) {
        value = (value - means[k]) * root;
        variances[k] += value * value;
        doubts[k] += scarcity * value * value;
      });
  if (moments.covariance.empty())
    return;
  MatrixView<float> losses{lost.data(), windows.rows, filters};
  forEachElement(losses, [=, means = moments.lossMeans.data()](
                             float &value, int64_t, int64_t n) {
    value = (value - means[n]) * root;
  });
  multiplyInBands({moments.covariance.data(), depth, depth},
                  windows.transposed(), windows, /*upperOnly=*/true);
  multiplyInBands({moments.lossCovariance.data(), depth, filters},
                  windows.transposed(), losses, /*upperOnly=*/false);
}

Moments quantizer::measureMoments(const WindowSource &source,
                                  bool withCovariance) {
  const auto &[inputs, group, coherence, references, weights] = source;
  int64_t depth = inputs.shape.depth;
  Moments moments;
  moments.variances.resize(depth);
  moments.doubts.resize(depth);
  if (withCovariance && depth <= deepestCovariance) {
    moments.covariance.resize(depth * depth);
    moments.lossCovariance.resize(depth * weights.rows);
  }

  std::vector<float> storage, other, lost;
  MatrixView<float> means = inputs.meanWindows(group, storage);
  if (references)
    lost = losses(source, means, references->meanWindows(group, other));
  moments.means = columnMeans(means);
  moments.lossMeans = columnMeans({lost.data(), means.rows, weights.rows});
  if (coherence > 0)
    observe(means, lost, means.rows, coherence, moments);

  std::vector<int64_t> numbers = pickWindows(inputs);
  for (size_t first = 0; first < numbers.size(); first += chunkWindows) {
    ArrayRef<int64_t> chunk =
        ArrayRef(numbers).slice(first).take_front(chunkWindows);
    MatrixView<float> windows = inputs.windows(group, chunk, storage);
    if (references && !moments.covariance.empty())
      lost = losses(source, windows, references->windows(group, chunk, other));
    observe(windows, lost, std::ssize(numbers), 1, moments);
  }
  if (!moments.covariance.empty())
    mirror({moments.covariance.data(), depth, depth});
  return moments;
}
