// Transfers, the output stage and the vector unit, in blocks.
#include "Fast.h"

#include "../Step/Step.h"
#include "Box.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;
using llvm::ArrayRef;
using llvm::MutableArrayRef;

/// Elements in a block, which stays in the first cache.
static constexpr int64_t blockSize = 1024;
/// Elements in the widest vector, which divides Device::rowPitch.
static constexpr int64_t vectorSize = 16;

/// Whether each element is written where it was read.
static bool isInPlace(const Operand &input, const Operand &result) {
  return input.address == result.address && input.strides == result.strides &&
         input.format.bits == result.format.bits && !input.format.isPower() &&
         !result.format.isPower();
}

static void run(const Device &device, const Vector &vector, Scratch &scratch) {
  int64_t total = elementCount(vector.extents);
  int64_t block = blockSize;
  WordStream result(device, vector.result, vector.extents);
  std::array operands = {&vector.a, &vector.b, &vector.c};
  llvm::SmallVector<WordStream, 3> streams;
  for (const Operand *operand : ArrayRef(operands).take_front(arity(vector.op)))
    if (streams.emplace_back(device, *operand, vector.extents)
            .bytes.overlaps(result.bytes) &&
        !isInPlace(*operand, vector.result))
      block = total;

  Word *words = scratch.words.reserve(streams.size() * block);
  for (int64_t first = 0; first < total; first += block) {
    size_t count = std::min(block, total - first);
    llvm::SmallVector<VectorInput, 3> inputs;
    for (auto [n, stream] : llvm::enumerate(streams)) {
      MutableArrayRef<Word> part(words + n * block, count);
      stream.read(part);
      inputs.push_back({&stream.codec, part});
    }
    apply(vector.op, inputs, vector.clamp, result.codec, {words, count});
    result.write({words, count});
  }
}

static void run(const Device &device, const Transfer &transfer,
                Scratch &scratch) {
  if (std::optional<Vector> copy = step::conversionOf(transfer))
    return run(device, *copy, scratch);
  ByteStream source(device, transfer.source, transfer.extents);
  ByteStream result(device, transfer.result, transfer.extents);
  int64_t total = source.size(), block = total;
  if (!source.overlaps(result)) {
    if (const uint8_t *from = source.takeContiguous(total))
      return result.write(from, total);
    if (uint8_t *to = result.takeContiguous(total))
      return source.read(to, total);
    block = 8 * blockSize;
  }
  uint8_t *bytes = scratch.neurons.reserve(block);
  for (int64_t first = 0; first < total; first += block) {
    source.read(bytes, std::min(block, total - first));
    result.write(bytes, std::min(block, total - first));
  }
}

static void writeFloats(WordStream &stream, ArrayRef<float> values,
                        Scratch &scratch) {
  MutableArrayRef words(scratch.words.reserve(values.size()), values.size());
  stream.codec.encode(values, words);
  stream.write(words);
}

NPU_INLINE static inline void scaleVector(const int64_t *__restrict sums,
                                          const float *__restrict scales,
                                          const float *__restrict biases,
                                          Clamp clamp,
                                          float *__restrict results) {
  for (int64_t n = 0; n < vectorSize; ++n)
    results[n] = scaleSum(sums[n], scales[n], biases[n], clamp);
}

static void run(const Device &device, const Output &output, Scratch &scratch) {
  int64_t lanes = output.lanes, pitch = device.rowPitch();
  float *scales = scratch.values.reserve(2 * pitch), *biases = scales + pitch;
  std::fill_n(scales, 2 * pitch, 0);
  const uint8_t *pairs = device.at(output.scales);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    std::memcpy(scales + lane, pairs + 8 * lane, sizeof(float));
    std::memcpy(biases + lane, pairs + 8 * lane + 4, sizeof(float));
  }

  WordStream result(device, withFourStrides(output.result),
                    {1, output.height, output.width, lanes});
  int64_t total = output.height * output.width;
  int64_t block = llvm::divideCeilSigned(blockSize, lanes);
  float *values = scratch.results.reserve(block * lanes + vectorSize);
  const int64_t *sums = device.accumulators(output.accumulators);
  for (int64_t first = 0; first < total; first += block) {
    int64_t rows = std::min(block, total - first);
    // The next row overwrites what a row's last vector has too many.
    withSimd(device.simd, [=, clamp = output.clamp] {
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t lane = 0; lane < lanes; lane += vectorSize)
          scaleVector(sums + (first + row) * pitch + lane, scales + lane,
                      biases + lane, clamp, values + row * lanes + lane);
    });
    writeFloats(result, ArrayRef(values, rows * lanes), scratch);
  }
}

template <ReduceKind Kind>
NPU_INLINE static inline void
poolVector(const float *__restrict input, ArrayRef<int64_t> taps, float scale,
           Clamp clamp, float start, float *__restrict results) {
  std::array<float, vectorSize> pooled;
  pooled.fill(start);
  for (int64_t tap : taps)
    for (int64_t n = 0; n < vectorSize; ++n)
      pooled[n] = poolTap(Kind, pooled[n], input[tap + n], scale);
  for (int64_t n = 0; n < vectorSize; ++n)
    results[n] = clamp(pooled[n]);
}

/// One row of positions. `rows` has the inputs that its taps read.
template <ReduceKind Kind>
static void poolRow(Simd simd, const Pool &pool, const float *input,
                    ArrayRef<int64_t> rows, float *results) {
  const WindowAxis &across = pool.window.x;
  int64_t channels = pool.channels;
  llvm::SmallVector<int64_t, 64> taps;
  for (int64_t x = 0; x < across.output; ++x, results += channels) {
    taps.clear();
    auto columns = step::inputsOf(across, x);
    for (int64_t row : rows)
      for (int64_t column : columns)
        taps.push_back((row * across.input + column) * channels);
    withSimd(simd, [=, taps = ArrayRef(taps), scale = pool.scale,
                    clamp = pool.clamp, start = identity<float>(Kind)] {
      for (int64_t channel = 0; channel < channels; channel += vectorSize)
        poolVector<Kind>(input + channel, taps, scale, clamp, start,
                         results + channel);
    });
  }
}

static void run(const Device &device, const Pool &pool, Scratch &scratch) {
  const auto &[down, across] = pool.window;
  if (down.input * across.input > scratchLimit / 4 / pool.channels)
    return step::execute(device, pool);
  int64_t total = down.input * across.input * pool.channels;
  float *input = scratch.values.reserve(total + pool.channels);
  WordStream source(device, withFourStrides(pool.input),
                    {1, down.input, across.input, pool.channels});
  for (int64_t first = 0; first < total; first += blockSize) {
    MutableArrayRef words(scratch.words.reserve(blockSize),
                          std::min(blockSize, total - first));
    source.read(words);
    source.codec.decode(words, {input + first, words.size()});
  }

  WordStream result(device, withFourStrides(pool.result),
                    {1, down.output, across.output, pool.channels});
  size_t rowSize = across.output * pool.channels;
  float *row = scratch.results.reserve(rowSize + vectorSize);
  constexpr std::array poolers = {poolRow<ReduceKind::Sum>,
                                  poolRow<ReduceKind::Max>,
                                  poolRow<ReduceKind::Min>};
  for (int64_t y = 0; y < down.output; ++y) {
    poolers[static_cast<size_t>(pool.kind)](device.simd, pool, input,
                                            step::inputsOf(down, y), row);
    writeFloats(result, {row, rowSize}, scratch);
  }
}

static void run(const Device &device, const Reduce &reduce, Scratch &) {
  step::run(device, reduce, step::Reduction::BySegment);
}

void fast::execute(const Device &device, const InstructionBody &body,
                   Scratch &scratch) {
  std::visit(
      [&](const auto &instruction) {
        using ::run, fast::run;
        // Gathers and messages are copies of whole runs already.
        if constexpr (requires { run(device, instruction, scratch); })
          run(device, instruction, scratch);
        else
          step::execute(device, body);
      },
      body);
}
