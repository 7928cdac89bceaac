// Gathers windows, and multiplies them out.
#include "Moments.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static constexpr int64_t deepestCovariance = 6144;
static constexpr int64_t chunkWindows = 1024;

namespace {
/// An even, scattered share of all windows, a chunk at a time.
class WindowReader {
public:
  explicit WindowReader(const WindowSource &source)
      : source(source),
        total(std::ssize(source.inputs) * source.shape.positions) {
    int64_t depth = source.shape.depth;
    count = std::min({total, 512 * depth, std::max<int64_t>(16384, 8 * depth)});
  }

  /// Rows are padded so that a column does not fall in one set of the cache.
  MatrixView<float> read(ArrayRef<const Tensor *> tensors, int64_t first,
                         std::vector<float> &storage) const {
    const ProductShape &shape = source.shape;
    int64_t rows = std::min(chunkWindows, count - first);
    int64_t stride = shape.depth + (shape.depth % 64 == 0 ? 16 : 0);
    Codec codec(tensors[0]->format);
    std::vector<Word> words(rows * stride, codec.encode(0));
    for (int64_t row = 0; row < rows; ++row) {
      int64_t window = pick(first + row);
      shape.gather(tensors[window / shape.positions]->words.data(),
                   source.group, window % shape.positions,
                   &words[row * stride]);
    }
    storage.resize(words.size());
    codec.decode(words, storage);
    return {storage.data(), rows, shape.depth, stride};
  }

  int64_t size() const { return count; }

private:
  /// One from each of `count` equal runs.
  int64_t pick(int64_t n) const {
    int64_t first = n * total / count, run = (n + 1) * total / count - first;
    uint32_t fraction = static_cast<uint32_t>(n) * 0x9e3779b9U;
    return first + (run * fraction >> 32);
  }

  const WindowSource &source;
  int64_t total, count;
};
} // namespace

static void forEachElement(MatrixView<float> matrix, auto visit) {
  withSimd(bestSimd(), [=] {
    for (int64_t row = 0; row < matrix.rows; ++row)
      for (int64_t k = 0; k < matrix.columns; ++k)
        visit(matrix.data[row * matrix.rowStride + k], row, k);
  });
}

static void measureMeans(const WindowSource &source, const WindowReader &reader,
                         Moments &moments) {
  std::vector<double> sums(source.shape.depth), squares(sums);
  std::vector<float> storage;
  for (int64_t first = 0; first < reader.size(); first += chunkWindows)
    forEachElement(reader.read(source.inputs, first, storage),
                   [sum = sums.data(),
                    square = squares.data()](double value, int64_t, int64_t k) {
                     sum[k] += value;
                     square[k] += value * value;
                   });
  auto count = static_cast<double>(reader.size());
  for (auto [sum, square] : llvm::zip(sums, squares)) {
    double mean = sum / count;
    moments.means.push_back(static_cast<float>(mean));
    moments.variances.push_back(
        static_cast<float>(std::max(square / count - mean * mean, 0.0)));
  }
}

/// `sums += left * right`, a band of rows to each task.
static void multiplyInBands(MatrixView<float> sums,
                            MatrixView<const float> left,
                            MatrixView<const float> right, bool upperOnly) {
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
                  source.weights.transposed(), false);
  return lost;
}

Moments quantizer::measureMoments(const WindowSource &source,
                                  bool withCovariance) {
  WindowReader reader(source);
  Moments moments;
  moments.windows = reader.size();
  measureMeans(source, reader, moments);
  int64_t depth = source.shape.depth, filters = source.weights.rows;
  withCovariance &= depth <= deepestCovariance;
  moments.lossMeans.resize(filters);
  if (withCovariance) {
    moments.covariance.resize(depth * depth);
    moments.lossCovariance.resize(depth * filters);
  } else if (filters == 0) {
    return moments;
  }

  std::vector<float> storage, referenceStorage, lost;
  for (int64_t first = 0; first < reader.size(); first += chunkWindows) {
    MatrixView<float> windows = reader.read(source.inputs, first, storage);
    if (filters > 0)
      lost = losses(source, windows,
                    reader.read(source.references, first, referenceStorage));
    MatrixView<float> lostSums{lost.data(), windows.rows, filters};
    forEachElement(lostSums,
                   [sums = moments.lossMeans.data()](
                       float value, int64_t, int64_t n) { sums[n] += value; });
    if (!withCovariance)
      continue;
    forEachElement(windows, [means = moments.means.data()](float &value,
                                                           int64_t, int64_t k) {
      value -= means[k];
    });
    multiplyInBands({moments.covariance.data(), depth, depth},
                    windows.transposed(), windows, true);
    multiplyInBands({moments.lossCovariance.data(), depth, filters},
                    windows.transposed(), lostSums, false);
  }
  if (withCovariance)
    mirror({moments.covariance.data(), depth, depth});
  for (std::vector<float> *sums :
       {&moments.covariance, &moments.lossCovariance, &moments.lossMeans})
    for (float &sum : *sums)
      sum /= static_cast<float>(reader.size());
  return moments;
}
