// Scales and converts sums.
#include "Output.h"

#include "Encoder.h"
#include "npu/Support/Arithmetic.h"

#include <cmath>
#include <cstring>

using namespace npu;
using namespace npu::fast;

/// Whether a power of two can be applied to a factor, in place of the results
/// that it gives with narrow sums: it loses no bit, and nothing can overflow.
static bool scalesExactly(float factor, const FixedPoint &fixed) {
  return factor * fixed.scale * fixed.unit == factor &&
         std::abs(factor) * std::max(fixed.scale, 1.0F) <= 0x1p90F;
}

OutputStage::OutputStage(const Site &site, const Output &output)
    : sets(output.sets()), height(output.height), width(output.width),
      lanes(output.lanes), pitch(roundUp(lanes, vectorSize)),
      rowStride(output.result.strides[0]),
      columnStride(output.result.strides[1]), clamp(output.clamp),
      factors((sets + 1) * pitch), function(site.functionIn(output.function)),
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
  for (int64_t set = 0; set < sets; ++set)
    copyRow(set + 1, Output::scaleIndex(set));
  isDirect =
      !function && result.isPlain() && llvm::all_of(factors, [&](float factor) {
        return scalesExactly(factor, result.fixed);
      });
}

/// Calls `take(row, results)` for one vector of lanes of some rows, with the
/// arithmetic of addScaledSum, times a power of two.
template <size_t Sets, typename Sum>
NPU_INLINE inline void OutputStage::forEachRow(const Rows &rows, int64_t first,
                                               int64_t count, int64_t lane,
                                               float scale, auto take) const {
  int64_t rowBytes = rows.rowBytes, setBytes = rows.setBytes;
  const uint8_t *sums =
      rows.sums + (first - rows.first) * rowBytes + lane * sizeof(Sum);
  std::array<Floats, Sets + 1> own;
#pragma unroll
  for (size_t n = 0; n <= Sets; ++n) {
    std::memcpy(&own[n], &factors[n * pitch + lane], sizeof(Floats));
    own[n] *= scale;
  }
  float low = clamp.low * scale, high = clamp.high * scale;
#pragma nounroll
  for (int64_t row = 0; row < count; ++row) {
    Floats total = own[0];
#pragma unroll
    for (size_t set = 0; set < Sets; ++set) {
      VectorOf<Sum, vectorSize> sum;
      std::memcpy(&sum, sums + set * setBytes + row * rowBytes, sizeof(sum));
      total = __builtin_elementwise_fma(__builtin_convertvector(sum, Floats),
                                        own[set + 1], total);
    }
    total = total < low ? low : total;
    total = total > high ? high : total;
    take(row, total);
  }
}

template <size_t Sets, typename Sum, typename T>
void OutputStage::writeDirectly(const Device &device, const Rows &given) const {
  withSimd(device.simd, [this, &device, &given] {
    int64_t first = given.first, end = given.end;
    // So many rows stay in the first cache from one vector of lanes to the
    // next.
    constexpr int64_t block = 64;
    Encoder<T, /*IsScaled=*/true> encoder{result.fixed};
    float scale = std::is_integral_v<T> ? result.fixed.scale : 1;
    uint8_t *base = device.memories.at(result.bytes.place);
    int64_t stride = columnStride;
    for (int64_t row = first, rows = 0; row < end; row += rows) {
      auto [y, x] = height == 1 ? std::ldiv_t{0, row} : std::ldiv(row, width);
      rows = std::min({block, width - x, end - row});
      for (int64_t lane = 0; lane < lanes; lane += vectorSize) {
        uint8_t *to = base + y * rowStride + x * stride + lane * sizeof(T);
        forEachRow<Sets, Sum>(
            given, row, rows, lane, scale,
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
void OutputStage::writeInBlocks(const Device &device, Scratch &scratch,
                                const Rows &given) const {
  int64_t first = given.first, end = given.end;
  ElementStream stream(device, result, first * lanes);
  int64_t block = ceilDiv(blockSize, lanes);
  float *values = scratch.results.reserve(block * lanes);
  for (; first < end; first += block) {
    int64_t rows = std::min(block, end - first);
    // Last lanes first, so that the others overwrite what those have too many.
    withSimd(device.simd, [=, this, &given, lanes = lanes] {
      for (int64_t lane = pitch - vectorSize; lane >= 0; lane -= vectorSize)
        forEachRow<Sets, Sum>(given, first, rows, lane, 1,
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
void OutputStage::writeSets(const Device &device, Scratch &scratch,
                            const Rows &rows) const {
  if (!rows.isNarrow)
    writeInBlocks<Sets, int64_t>(device, scratch, rows);
  else if (!isDirect)
    writeInBlocks<Sets, int32_t>(device, scratch, rows);
  else
    result.withType(
        [&]<typename T>(T) { writeDirectly<Sets, int32_t, T>(device, rows); });
}

void OutputStage::write(const Device &device, Scratch &scratch,
                        const Rows &rows) const {
  static constexpr std::array ways = {
      &OutputStage::writeSets<1>, &OutputStage::writeSets<2>,
      &OutputStage::writeSets<3>, &OutputStage::writeSets<4>};
  (this->*ways[sets - 1])(device, scratch, rows);
}
