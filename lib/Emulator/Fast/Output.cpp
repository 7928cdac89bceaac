// The output stage: straight into memory, or else a block of rows at a time.
#include "Encoder.h"
#include "Streams.h"

#include "npu/Support/Arithmetic.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

namespace {
class OutputTask final : public Task {
public:
  OutputTask(const Site &site, const Output &output);
  void run(const Device &device, Scratch &scratch) const override;

private:
  struct Set {
    Place place;
    const SumBlock *block;

    bool isNarrow() const { return block && block->isNarrow; }
  };

  template <size_t Sets, typename Sum>
  void forEachRow(const Device &device, int64_t first, int64_t count,
                  int64_t lane, auto take) const;
  template <size_t Sets, typename Sum, typename T>
  void writeDirectly(const Device &device, int64_t first, int64_t end) const;
  template <size_t Sets, typename Sum>
  void writeInBlocks(const Device &device, Scratch &scratch, int64_t first,
                     int64_t end) const;
  template <size_t Sets>
  void runWith(const Device &device, Scratch &scratch, int64_t first,
               int64_t end) const;

  int64_t height, width, lanes, pitch, rowStride, columnStride;
  Clamp clamp;
  llvm::SmallVector<Set, 2> sets;
  /// A row of biases, and one of scales for each set.
  std::vector<float> factors;
  const uint8_t *function;
  Elements result;
};
} // namespace

OutputTask::OutputTask(const Site &site, const Output &output)
    : height(output.height), width(output.width), lanes(output.lanes),
      pitch(roundUp(lanes, vectorSize)), rowStride(output.result.strides[0]),
      columnStride(output.result.strides[1]), clamp(output.clamp),
      factors((output.sets() + 1) * pitch),
      function(site.functionIn(output.function)),
      result(site, withFourStrides(output.result),
             {1, output.height, output.width, lanes}) {
  const uint8_t *given =
      site.parameterAt(Memory::Weight, output.scales.address);
  auto copyRow = [&, each = Output::scaleBytes(output.sets())](int64_t row,
                                                               int64_t index) {
    for (int64_t lane = 0; lane < lanes; ++lane)
      std::memcpy(&factors[row * pitch + lane],
                  given + lane * each + index * sizeof(float), sizeof(float));
  };
  if (width == 1 || rowStride == width * columnStride) {
    columnStride = width == 1 ? rowStride : columnStride;
    width *= std::exchange(height, 1);
  }
  copyRow(0, Output::biasIndex);
  for (int64_t set = 0; set < output.sets(); ++set) {
    copyRow(set + 1, Output::scaleIndex(set));
    Operand rows = output.accumulators;
    rows.address += set * output.setPitch;
    sets.push_back(
        {site.placeOf(rows), site.sums.empty() ? nullptr : site.sums[set]});
  }
}

/// Calls `take(row, results)` for one vector of lanes of some rows, with the
/// arithmetic of addScaledSum.
template <size_t Sets, typename Sum>
NPU_INLINE inline void OutputTask::forEachRow(const Device &device,
                                              int64_t first, int64_t count,
                                              int64_t lane, auto take) const {
  int64_t sumPitch = sizeof(Sum) == sizeof(int32_t) ? pitch : device.rowPitch();
  std::array<const Sum *, Sets> sums;
  std::array<Floats, Sets + 1> own;
#pragma unroll
  for (size_t n = 0; n <= Sets; ++n)
    std::memcpy(&own[n], &factors[n * pitch + lane], sizeof(Floats));
#pragma unroll
  for (size_t set = 0; set < Sets; ++set)
    sums[set] = reinterpret_cast<Sum *>(device.memories.at(sets[set].place)) +
                first * sumPitch + lane;
  auto [low, high] = clamp;
#pragma nounroll
  for (int64_t row = 0; row < count; ++row) {
    Floats total = own[0];
#pragma unroll
    for (size_t set = 0; set < Sets; ++set) {
      VectorOf<Sum, vectorSize> sum;
      std::memcpy(&sum, sums[set] + row * sumPitch, sizeof(sum));
      total = __builtin_elementwise_fma(__builtin_convertvector(sum, Floats),
                                        own[set + 1], total);
    }
    total = total < low ? low : total;
    total = total > high ? high : total;
    take(row, total);
  }
}

template <size_t Sets, typename Sum, typename T>
void OutputTask::writeDirectly(const Device &device, int64_t first,
                               int64_t end) const {
  withSimd(device.simd, [=, this, &device] {
    // So many rows stay in the first cache from one vector of lanes to the
    // next.
    constexpr int64_t block = 64;
    Encoder<T> encoder{result.fixed};
    uint8_t *base = device.memories.at(result.bytes.place);
    int64_t stride = columnStride;
    for (int64_t row = first, rows = 0; row < end; row += rows) {
      auto [y, x] = height == 1 ? std::ldiv_t{0, row} : std::ldiv(row, width);
      rows = std::min({block, width - x, end - row});
      for (int64_t lane = 0; lane < lanes; lane += vectorSize) {
        uint8_t *to = base + y * rowStride + x * stride + lane * sizeof(T);
        forEachRow<Sets, Sum>(
            device, row, rows, lane,
            [&, count = lanes - lane](int64_t n, const Floats &values)
                NPU_INLINE {
                  if (count >= vectorSize)
                    encoder.write(values, to + n * stride);
                  else
                    encoder.writeFirst(count, values, to + n * stride);
                });
      }
    }
    encoder.addTo(*device.excess, (end - first) * lanes);
  });
}

template <size_t Sets, typename Sum>
void OutputTask::writeInBlocks(const Device &device, Scratch &scratch,
                               int64_t first, int64_t end) const {
  ElementStream stream(device, result, first * lanes);
  int64_t block = ceilDiv(blockSize, lanes);
  float *values = scratch.results.reserve(block * lanes);
  for (; first < end; first += block) {
    int64_t rows = std::min(block, end - first);
    // Last lanes first, so that the others overwrite what those have too many.
    withSimd(device.simd, [=, this, &device, lanes = lanes] {
      for (int64_t lane = pitch - vectorSize; lane >= 0; lane -= vectorSize)
        forEachRow<Sets, Sum>(device, first, rows, lane,
                              [=](int64_t row, const Floats &own) NPU_INLINE {
                                std::memcpy(values + row * lanes + lane, &own,
                                            sizeof(own));
                              });
    });
    llvm::MutableArrayRef<float> all(values, rows * lanes);
    applyFunction(device.simd, function, all);
    stream.write(all);
  }
}

template <size_t Sets>
void OutputTask::runWith(const Device &device, Scratch &scratch, int64_t first,
                         int64_t end) const {
  if (!sets[0].isNarrow())
    writeInBlocks<Sets, int64_t>(device, scratch, first, end);
  else if (function || !result.isPlain())
    writeInBlocks<Sets, int32_t>(device, scratch, first, end);
  else
    result.withType([&]<typename T>(T) {
      writeDirectly<Sets, int32_t, T>(device, first, end);
    });
}

void OutputTask::run(const Device &device, Scratch &scratch) const {
  constexpr std::array ways = {&OutputTask::runWith<1>, &OutputTask::runWith<2>,
                               &OutputTask::runWith<3>,
                               &OutputTask::runWith<4>};
  // With the matrix unit's parts, each thread finds its own sums in its cache,
  // which is worth more than the arithmetic.
  share(device, scratch, height * width, 2 * lanes, tilePositions,
        std::bind_front(ways[sets.size() - 1], this));
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Output &output) {
  return std::make_unique<OutputTask>(site, output);
}
