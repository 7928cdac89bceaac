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

static void computeFloats(const Device &device, const Vector &vector,
                          MutableArrayRef<ElementStream> inputs,
                          ElementStream &result, size_t count,
                          Scratch &scratch) {
  size_t pitch = llvm::alignTo(count, vectorSize) + vectorSize;
  float *values = scratch.values.reserve(3 * pitch);
  for (auto [n, input] : llvm::enumerate(inputs))
    input.read(MutableArrayRef(values + n * pitch, count));
  applyInPlace(result.codec.getSimd(), vector.op, {values, count},
               values + pitch, values + 2 * pitch, vector.clamp);
  device.applyFunction(vector.function, {values, count});
  result.write(ArrayRef(values, count));
}

static void run(const Device &device, const Vector &vector, Scratch &scratch) {
  const Extents &extents = vector.extents;
  bool isMove = vector.op == VectorOp::Copy && vector.clamp == Clamp{} &&
                vector.function == 0 &&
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
  if (allInteger && vector.function != 0)
    return step::execute(device, vector);
  // Floats would lose bits of an int32, and of a NaN that is only moved.
  bool needsWords =
      allInteger || (isMove && vector.a.format.kind == FormatKind::Float32);
  for (int64_t first = 0; first < total; first += block)
    if (size_t count = std::min(block, total - first); needsWords)
      computeWords(vector, inputs, result, count, scratch);
    else
      computeFloats(device, vector, inputs, result, count, scratch);
}

static void run(const Device &device, const Transfer &transfer,
                Scratch &scratch) {
  if (std::optional<Vector> copy = step::conversionOf(transfer))
    return run(device, *copy, scratch);
  copyBits({device, transfer.source, transfer.extents},
           {device, transfer.result, transfer.extents}, scratch);
}

/// One vector of results. `scales` has the biases and each set's scales in the
/// order of the instruction's, `pitch` apart.
NPU_INLINE static inline void scaleVector(const Output &output,
                                          const int64_t *__restrict sums,
                                          const float *__restrict scales,
                                          int64_t pitch,
                                          float *__restrict results) {
  std::array<float, vectorSize> totals;
  std::copy_n(scales + Output::biasIndex * pitch, vectorSize, totals.begin());
  for (int64_t set = 0; set < output.sets();
       ++set, sums += output.setPitch * pitch)
    for (int64_t n = 0; n < vectorSize; ++n)
      totals[n] = addScaledSum(totals[n], sums[n],
                               scales[Output::scaleIndex(set) * pitch + n]);
  for (int64_t n = 0; n < vectorSize; ++n)
    results[n] = output.clamp(totals[n]);
}

static void run(const Device &device, const Output &output, Scratch &scratch) {
  int64_t lanes = output.lanes, pitch = device.rowPitch();
  int64_t each = output.sets() + 1;
  float *scales = scratch.values.reserve(each * pitch);
  std::fill_n(scales, each * pitch, 0);
  const uint8_t *next = device.at(output.scales);
  for (int64_t lane = 0; lane < lanes; ++lane)
    for (int64_t n = 0; n < each; ++n, next += sizeof(float))
      std::memcpy(scales + n * pitch + lane, next, sizeof(float));

  ElementStream result(device, withFourStrides(output.result),
                       {1, output.height, output.width, lanes});
  int64_t total = output.height * output.width;
  int64_t block = llvm::divideCeilSigned(blockSize, lanes);
  float *values = scratch.results.reserve(block * lanes + vectorSize);
  const int64_t *sums = device.accumulators(output.accumulators);
  for (int64_t first = 0; first < total; first += block) {
    int64_t rows = std::min(block, total - first);
    // The next row overwrites what a row's last vector has too many.
    withSimd(device.simd, [=] {
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t lane = 0; lane < lanes; lane += vectorSize)
          scaleVector(output, sums + (first + row) * pitch + lane,
                      scales + lane, pitch, values + row * lanes + lane);
    });
    device.applyFunction(output.function,
                         MutableArrayRef(values, rows * lanes));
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
        // Indexed rows and messages are copies of whole runs already.
        if constexpr (requires { run(device, instruction, scratch); })
          run(device, instruction, scratch);
        else
          step::execute(device, body);
      },
      body);
}
