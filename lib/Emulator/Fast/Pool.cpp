// Pooling: on a copy of the whole input in float32, or, where it only picks
// fixed-point numbers, on those as they lie.
#include "../Step/Step.h"
#include "Streams.h"
#include "npu/Numerics/FloatBlock.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;
using llvm::ArrayRef;
using llvm::MutableArrayRef;
using Inputs = llvm::SmallVector<int64_t>;

/// One row of positions, whose taps read `rows` of the input and, for each
/// position, those `columns` that are not padding.
template <ReduceKind Kind, bool IsFixed>
static void poolRow(Simd simd, const Pool &pool, const float *input,
                    ArrayRef<int64_t> rows, ArrayRef<Inputs> columns,
                    float *results) {
  // Fixed-point numbers have no NaN or minus zero to look out for.
  auto take = [scale = pool.scale](float pooled, float tap) NPU_INLINE {
    if (IsFixed && Kind != ReduceKind::Sum)
      return Kind == ReduceKind::Max ? std::max(pooled, tap)
                                     : std::min(pooled, tap);
    return poolTap(Kind, pooled, tap, scale);
  };
  withSimd(simd, [=, channels = pool.channels, width = pool.window.x.input,
                  start = identity<float>(Kind)] {
    for (size_t x = 0; x < columns.size(); ++x)
      for (int64_t channel = 0; channel < channels; channel += vectorSize) {
        Floats pooled = start;
        for (int64_t row : rows)
          for (int64_t column : columns[x]) {
            const float *taps =
                input + (row * width + column) * channels + channel;
#pragma unroll
            for (int64_t n = 0; n < vectorSize; ++n)
              pooled[n] = take(pooled[n], taps[n]);
          }
        std::memcpy(results + x * channels + channel, &pooled, sizeof(pooled));
      }
  });
}

template <bool IsFixed>
static constexpr std::array rowPoolers = {poolRow<ReduceKind::Sum, false>,
                                          poolRow<ReduceKind::Max, IsFixed>,
                                          poolRow<ReduceKind::Min, IsFixed>};

namespace {
class PoolTask final : public Task {
public:
  PoolTask(const Site &site, const Pool &pool);
  void run(const Device &device, Scratch &scratch) const override;

private:
  template <typename T, bool IsMax>
  void pick(const Device &device, Scratch &scratch) const;
  void convertAndPool(const Device &device, Scratch &scratch) const;

  Pool pool;
  Elements input, result;
  /// What each position along an axis reads.
  std::vector<Inputs> rows, columns;
  /// Whether each result is one of the inputs, bit for bit.
  bool onlyPicks;
};
} // namespace

PoolTask::PoolTask(const Site &site, const Pool &pool)
    : pool(pool),
      input(site, withFourStrides(pool.input),
            {1, pool.window.y.input, pool.window.x.input, pool.channels}),
      result(site, withFourStrides(pool.result),
             {1, pool.window.y.output, pool.window.x.output, pool.channels}) {
  for (int64_t y = 0; y < pool.window.y.output; ++y)
    rows.push_back(step::inputsOf(pool.window.y, y));
  for (int64_t x = 0; x < pool.window.x.output; ++x)
    columns.push_back(step::inputsOf(pool.window.x, x));
  onlyPicks = input.kind == FormatKind::Fixed &&
              pool.input.format == pool.result.format &&
              pool.kind != ReduceKind::Sum && pool.clamp == Clamp{} &&
              result.bytes.total <= scratchLimit;
}

template <typename T, bool IsMax>
void PoolTask::pick(const Device &device, Scratch &scratch) const {
  using Vector = VectorOf<T, Memories::slack / sizeof(T)>;
  uint8_t *all = scratch.packed.reserve(result.bytes.total);
  withSimd(device.simd, [=, from = device.memories.at(input.bytes.place),
                         rows = ArrayRef(rows), columns = ArrayRef(columns),
                         strides = pool.input.strides,
                         bytes = pool.channels * sizeof(T)] {
    // Each position overwrites what the one before wrote too much.
    uint8_t *to = all;
    for (const Inputs &down : rows)
      for (const Inputs &across : columns) {
        for (size_t byte = 0; byte < bytes; byte += sizeof(Vector)) {
          using Limits = std::numeric_limits<T>;
          Vector best = IsMax ? Limits::min() : Limits::max(), tap;
#pragma nounroll
          for (int64_t y : down)
#pragma nounroll
            for (int64_t x : across) {
              std::memcpy(&tap, from + y * strides[0] + x * strides[1] + byte,
                          sizeof(tap));
              best = IsMax ? __builtin_elementwise_max(best, tap)
                           : __builtin_elementwise_min(best, tap);
            }
          std::memcpy(to + byte, &best, sizeof(best));
        }
        to += bytes;
      }
  });
  ByteStream(device, result.bytes).write(all, result.bytes.total);
}

void PoolTask::run(const Device &device, Scratch &scratch) const {
  if (!onlyPicks)
    return convertAndPool(device, scratch);
  input.withType([&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>)
      pool.kind == ReduceKind::Max ? pick<T, true>(device, scratch)
                                   : pick<T, false>(device, scratch);
  });
}

void PoolTask::convertAndPool(const Device &device, Scratch &scratch) const {
  const auto &[down, across] = pool.window;
  int64_t total = down.input * across.input * pool.channels;
  float *values = scratch.values.reserve(total + pool.channels);
  ElementStream from(device, input), to(device, result);
  for (int64_t first = 0; first < total; first += blockSize)
    from.read(
        MutableArrayRef(values + first, std::min(blockSize, total - first)));

  size_t rowSize = across.output * pool.channels;
  float *row = scratch.results.reserve(rowSize + vectorSize);
  auto pooler = (input.kind == FormatKind::Fixed
                     ? rowPoolers<true>
                     : rowPoolers<false>)[static_cast<size_t>(pool.kind)];
  for (const Inputs &own : rows) {
    pooler(device.simd, pool, values, own, columns, row);
    if (pool.clamp != Clamp{})
      applyInPlace(device.simd, VectorOp::Copy, {row, rowSize}, nullptr,
                   nullptr, pool.clamp);
    to.write(ArrayRef(row, rowSize));
  }
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Pool &pool) {
  const auto &[down, across] = pool.window;
  if (down.input * across.input > scratchLimit / 4 / pool.channels ||
      across.output * across.kernel + down.output * down.kernel >
          scratchLimit / 8)
    return nullptr;
  return std::make_unique<PoolTask>(site, pool);
}
