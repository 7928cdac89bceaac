// Takes weights apart into limbs, and lays each out as the kernel reads it.
#include "Weights.h"

#include "Kernel.h"
#include "npu/Support/Arithmetic.h"

#include <cmath>
#include <cstring>

using namespace npu;
using namespace npu::fast;
using llvm::ArrayRef;

namespace {
/// The values of one limb, a row for each lane.
struct Rows {
  unsigned shift;
  std::vector<int16_t> values;
  std::vector<int32_t> totals = {};
  int least = 0, most = 0;
  /// The largest sum of one row's magnitudes.
  int64_t heaviest = 0;
};

class Decoder {
public:
  Decoder(const WeightSource &source, Scratch &scratch);

  std::vector<Rows> rowsOf(ArrayRef<Limb> limbs) const;
  /// T is the type of the kernel's weights.
  template <typename T>
  Weights::Layout layOut(const Rows &rows) const;

private:
  void mask(unsigned term, uint8_t *digits) const;
  void measure(Rows &rows) const;

  const WeightSource &source;
  Scratch &scratch;
  /// From row to row, in weights: whole vectors, and so whole bytes.
  int64_t pitch;
  const uint8_t *packed;
};
} // namespace

Decoder::Decoder(const WeightSource &source, Scratch &scratch)
    : source(source), scratch(scratch), pitch(roundUp(source.depth, 32)) {
  size_t bytes = source.format.bytesFor(pitch);
  uint8_t *copy = scratch.packed.reserve(source.lanes * bytes);
  for (int64_t lane = 0; lane < source.lanes; ++lane)
    std::memcpy(copy + lane * bytes, source.bytes + lane * source.stride,
                source.format.bytesFor(source.depth));
  packed = copy;
}

/// Clears the blocks in which a term is masked out (I2), and each row's end.
void Decoder::mask(unsigned term, uint8_t *digits) const {
  auto clear = [&](int64_t first, int64_t end) {
    for (int64_t lane = 0; lane < source.lanes && first < end; ++lane)
      std::memset(digits + lane * pitch + first, 0, end - first);
  };
  clear(source.depth, pitch);
  int64_t first = 0;
  for (uint64_t bits = source.skip >> term; bits != 0 && first < source.depth;
       bits >>= source.format.terms(), first += source.units)
    if (bits & 1)
      clear(first, std::min(first + source.units, source.depth));
}

void Decoder::measure(Rows &rows) const {
  rows.totals.resize(roundUp(source.lanes, vectorSize));
  withSimd(source.simd, [&rows, lanes = source.lanes, pitch = pitch] {
    int16_t least = 0, most = 0;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      // With at most maxDepth weights, these fit.
      int32_t total = 0;
      uint32_t magnitudes = 0;
      for (int16_t value : ArrayRef(&rows.values[lane * pitch], pitch)) {
        least = std::min(least, value);
        most = std::max(most, value);
        total += value;
        magnitudes += std::abs(value);
      }
      rows.totals[lane] = total;
      rows.heaviest = std::max<int64_t>(rows.heaviest, magnitudes);
    }
    std::tie(rows.least, rows.most) = std::pair(least, most);
  });
}

std::vector<Rows> Decoder::rowsOf(ArrayRef<Limb> limbs) const {
  int64_t count = source.lanes * pitch;
  uint8_t *digits = scratch.digits.reserve(count);
  std::vector<Rows> all;
  for (const Limb &limb : limbs) {
    Rows rows{limb.shift, std::vector<int16_t>(count)};
    for (const Digit &digit : limb.digits) {
      extractDigit(source.simd, source.format, digit, packed, count, digits);
      mask(digit.term, digits);
      addDigit(source.simd, digit, limb, digits, count, rows.values.data());
    }
    measure(rows);
    if (rows.heaviest > 0)
      all.push_back(std::move(rows));
  }
  return all;
}

template <typename T>
Weights::Layout Decoder::layOut(const Rows &rows) const {
  int64_t size = source.depthwise ? 1 : sizeof(int32_t) / sizeof(T);
  int64_t lanes = std::ssize(rows.totals), count = std::ssize(rows.values);
  auto *narrow =
      reinterpret_cast<T *>(scratch.digits.reserve(count * sizeof(T)));
  withSimd(source.simd, [=, values = rows.values.data()] {
    for (int64_t n = 0; n < count; ++n)
      narrow[n] = static_cast<T>(values[n]);
  });

  Weights::Layout layout{rows.shift};
  int64_t runs = ceilDiv(source.phase + source.depth, source.run);
  int32_t *next = layout.groups.reserve(
      (std::min(source.depth / size + runs, source.depth) + 1) * lanes);
  int64_t runEnd = source.run - source.phase;
  for (int64_t first = 0, end = 0; first < source.depth; first = end) {
    end = std::min({first + size, runEnd, source.depth});
    runEnd += end == runEnd ? source.run : 0;
    auto used = llvm::maskTrailingOnes<uint32_t>(8 * sizeof(T) * (end - first));
    uint32_t any = 0;
    const T *from = narrow + first;
    for (int64_t lane = 0, last = source.lanes, step = pitch; lane < last;
         ++lane, from += step) {
      uint32_t group = 0;
      std::memcpy(&group, from, sizeof(group));
      any |= group &= used;
      next[lane] = static_cast<int32_t>(group);
    }
    if (any == 0)
      continue;
    layout.firsts.push_back(static_cast<int32_t>(first));
    next += lanes;
  }
  llvm::copy(rows.totals, next);
  return layout;
}

Weights Weights::decode(const WeightSource &source, Scratch &scratch) {
  auto digits = weightDigits(source.format, source.accumulatorBits);
  auto neurons = neuronDigits(source.neurons, source.accumulatorBits);
  std::vector<Limb> words = joinDigits(neurons, wordRange);
  Range bytes = byteRange(source.simd);
  Decoder decoder(source, scratch);
  std::vector<Rows> limbs = decoder.rowsOf(joinDigits(digits, wordRange));

  // A pass adds in 32 bits.
  auto fitsBeside = [&](int64_t neuron) {
    return llvm::all_of(limbs, [&](const Rows &rows) {
      return neuron * rows.heaviest <= INT32_MAX;
    });
  };
  bool areBytes = llvm::all_of(limbs, [&](const Rows &rows) {
    return bytes.least <= rows.least && rows.most <= bytes.most;
  });
  // Products of words take twice as long as those of bytes, except where each
  // lane has only one to make.
  bool prefersDigits =
      source.depthwise
          ? neurons.size() == words.size() && fitsBeside(UINT8_MAX)
          : areBytes && neurons.size() < 2 * words.size() + source.hasFewUses;
  Weights weights;
  weights.takesWords =
      !prefersDigits && llvm::all_of(words, [&](const Limb &limb) {
        return fitsBeside(limb.range.magnitude());
      });
  if (!prefersDigits && !weights.takesWords && !areBytes)
    limbs = decoder.rowsOf(joinDigits(digits, bytes));
  for (const Rows &rows : limbs) {
    weights.limbs.push_back(weights.takesWords || source.depthwise
                                ? decoder.layOut<int16_t>(rows)
                                : decoder.layOut<int8_t>(rows));
    weights.bound += std::ldexp(rows.heaviest, static_cast<int>(rows.shift)) *
                     magnitudeOf(neurons);
  }
  weights.neurons = source.neurons;
  weights.planes = weights.takesWords ? std::move(words) : asLimbs(neurons);
  return weights;
}

std::shared_ptr<const Weights> WeightCache::find(const WeightSource &source,
                                                 Scratch &scratch) {
  std::scoped_lock lock(mutex);
  for (const auto &[key, weights] : llvm::make_second_range(
           llvm::make_range(known.equal_range(source.bytes))))
    if (key == source)
      return weights;
  if (room <= 0)
    return nullptr;
  auto weights = std::make_shared<Weights>(Weights::decode(source, scratch));
  for (const Weights::Layout &limb : weights->limbs)
    room -= limb.groups.bytes();
  known.emplace(source.bytes, std::pair(source, weights));
  return weights;
}
