// Transfers, the output stage and elementwise operations, in blocks.
#include "Fast.h"

#include "../Step/Step.h"
#include "Streams.h"
#include "npu/Numerics/FloatBlock.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;
using llvm::ArrayRef;
using llvm::MutableArrayRef;

/// Whether each element is written where it was read.
static bool isInPlace(const Operand &input, const Operand &result) {
  return input.address == result.address && input.strides == result.strides &&
         input.format.bits == result.format.bits && !input.format.isPower() &&
         !result.format.isPower();
}

static void copyBits(ByteStream source, ByteStream result, Scratch &scratch) {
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

static void computeWords(const Vector &vector,
                         MutableArrayRef<ElementStream> inputs,
                         ElementStream &result, size_t count,
                         Scratch &scratch) {
  Word *words = scratch.words.reserve(inputs.size() * count);
  llvm::SmallVector<VectorInput, 3> runs;
  for (auto [n, input] : llvm::enumerate(inputs)) {
    MutableArrayRef run(words + n * count, count);
    input.read(run);
    runs.push_back({&input.codec, run});
  }
  apply(vector.op, runs, vector.clamp, result.codec, {words, count});
  result.write(ArrayRef(words, count));
}

static void computeFloats(const Vector &vector,
                          MutableArrayRef<ElementStream> inputs,
                          ElementStream &result, size_t count,
                          Scratch &scratch) {
  size_t pitch = llvm::alignTo(count, vectorSize) + vectorSize;
  float *values = scratch.values.reserve(3 * pitch);
  for (auto [n, input] : llvm::enumerate(inputs))
    input.read(MutableArrayRef(values + n * pitch, count));
  applyInPlace(result.codec.getSimd(), vector.op, {values, count},
               values + pitch, values + 2 * pitch, vector.clamp);
  result.write(ArrayRef(values, count));
}

static void run(const Device &device, const Vector &vector, Scratch &scratch) {
  const Extents &extents = vector.extents;
  bool isMove = vector.op == VectorOp::Copy && vector.clamp == Clamp{} &&
                vector.a.format.kind == vector.result.format.kind;
  if (isMove && vector.a.format == vector.result.format &&
      !vector.a.format.isPower() && vector.a.memory != Memory::Immediate)
    return copyBits({device, vector.a, extents},
                    {device, vector.result, extents}, scratch);

  int64_t total = elementCount(extents), block = blockSize;
  ElementStream result(device, vector.result, extents);
  std::array operands = {&vector.a, &vector.b, &vector.c};
  llvm::SmallVector<ElementStream, 3> inputs;
  bool allInteger = true;
  for (const Operand *input : ArrayRef(operands).take_front(arity(vector.op))) {
    allInteger &= input->format.kind == FormatKind::Int32;
    if (inputs.emplace_back(device, *input, extents)
            .bytes.overlaps(result.bytes) &&
        !isInPlace(*input, vector.result))
      block = total;
  }
  // Floats would lose bits of an int32, and of a NaN that is only moved.
  auto compute =
      allInteger || (isMove && vector.a.format.kind == FormatKind::Float32)
          ? computeWords
          : computeFloats;
  for (int64_t first = 0; first < total; first += block)
    compute(vector, inputs, result, std::min(block, total - first), scratch);
}

static void run(const Device &device, const Transfer &transfer,
                Scratch &scratch) {
  if (std::optional<Vector> copy = step::conversionOf(transfer))
    return run(device, *copy, scratch);
  copyBits({device, transfer.source, transfer.extents},
           {device, transfer.result, transfer.extents}, scratch);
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

  ElementStream result(device, withFourStrides(output.result),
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
    result.write(ArrayRef(values, rows * lanes));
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
