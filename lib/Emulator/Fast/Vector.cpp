// Transfers and elementwise operations, in blocks.
#include "../Step/Step.h"
#include "Streams.h"
#include "npu/Numerics/FloatBlock.h"

#include "llvm/Support/MathExtras.h"

using namespace npu;
using namespace npu::fast;
using llvm::ArrayRef;
using llvm::MutableArrayRef;

namespace {
class CopyTask final : public Task {
public:
  CopyTask(const Site &site, const Operand &from, const Operand &to,
           const Extents &extents)
      : source(site, from, extents), result(site, to, extents) {}
  void run(const Device &device, Scratch &scratch) const override;

private:
  Bytes source, result;
};

class VectorTask final : public Task {
public:
  VectorTask(const Site &site, const Vector &vector, bool needsWords);
  void run(const Device &device, Scratch &scratch) const override;

private:
  using Streams = MutableArrayRef<ElementStream>;
  void computeWords(const Device &device, Streams from, ElementStream &to,
                    int64_t total, Scratch &scratch) const;
  void computeFloats(Simd simd, Streams from, ElementStream &to, int64_t total,
                     Scratch &scratch) const;

  VectorOp op;
  Clamp clamp;
  const uint8_t *function;
  /// The elements, those of a block, and those that threads cannot divide.
  int64_t count, block = blockSize, step;
  bool needsWords;
  Elements result;
  llvm::SmallVector<Elements, 3> inputs;
};
} // namespace

void CopyTask::run(const Device &device, Scratch &scratch) const {
  ByteStream from(device, source), to(device, result);
  int64_t total = source.total, block = total;
  if (!source.overlaps(result)) {
    if (const uint8_t *whole = from.takeContiguous(total))
      return to.write(whole, total);
    if (uint8_t *whole = to.takeContiguous(total))
      return from.read(whole, total);
    block = 8 * blockSize;
  }
  uint8_t *bytes = scratch.packed.reserve(block);
  for (int64_t first = 0; first < total; first += block) {
    from.read(bytes, std::min(block, total - first));
    to.write(bytes, std::min(block, total - first));
  }
}

/// Whether each element is written where it was read.
static bool isInPlace(const Operand &input, const Operand &result) {
  return input.address == result.address && input.strides == result.strides &&
         input.format.bits == result.format.bits && !input.format.isPower() &&
         !result.format.isPower();
}

static auto inputsOf(const Vector &vector) {
  llvm::SmallVector<const Operand *, 3> all = {&vector.a, &vector.b, &vector.c};
  all.truncate(arity(vector.op));
  return all;
}

VectorTask::VectorTask(const Site &site, const Vector &vector, bool needsWords)
    : op(vector.op), clamp(vector.clamp),
      function(site.functionIn(vector.function)),
      count(elementCount(vector.extents)), step(vectorSize * vector.extents[3]),
      needsWords(needsWords),
      result(site, vector.result, vector.extents, needsWords) {
  for (const Operand *input : inputsOf(vector))
    if (inputs.emplace_back(site, *input, vector.extents, needsWords)
            .bytes.overlaps(result.bytes) &&
        !isInPlace(*input, vector.result))
      block = step = count;
}

void VectorTask::computeWords(const Device &device, Streams from,
                              ElementStream &to, int64_t total,
                              Scratch &scratch) const {
  Codec counting(result.codec->getFormat(), device.simd, device.excess);
  for (int64_t first = 0; first < total; first += block) {
    size_t size = std::min(block, total - first);
    Word *words = scratch.words.reserve(from.size() * size);
    llvm::SmallVector<VectorInput, 3> runs;
    for (auto [n, stream] : llvm::enumerate(from)) {
      MutableArrayRef own(words + n * size, size);
      stream.read(own);
      runs.push_back({inputs[n].codec.get(), own});
    }
    apply(op, runs, clamp, counting, {words, size});
    to.write(ArrayRef(words, size));
  }
}

void VectorTask::computeFloats(Simd simd, Streams from, ElementStream &to,
                               int64_t total, Scratch &scratch) const {
  size_t pitch = llvm::alignTo(std::min(block, total), vectorSize) + vectorSize;
  float *values = scratch.values.reserve(3 * pitch);
  for (int64_t first = 0; first < total; first += block) {
    size_t size = std::min(block, total - first);
    // Only the first operand's values are overwritten.
    for (auto [n, stream] : llvm::enumerate(from))
      if (n == 0 || first == 0 || !inputs[n].immediate)
        stream.read(MutableArrayRef(values + n * pitch, size));
    if (op != VectorOp::Copy || clamp != Clamp{})
      applyInPlace(simd, op, {values, size}, values + pitch, values + 2 * pitch,
                   clamp);
    applyFunction(simd, function, {values, size});
    to.write(ArrayRef(values, size));
  }
}

void VectorTask::run(const Device &device, Scratch &scratch) const {
  share(device, scratch, count, 1, step,
        [&](const Device &own, Scratch &room, int64_t first, int64_t end) {
          ElementStream to(own, result, first);
          llvm::SmallVector<ElementStream, 3> from;
          for (const Elements &input : inputs)
            from.emplace_back(own, input, first);
          if (needsWords)
            computeWords(own, from, to, end - first, room);
          else
            computeFloats(own.simd, from, to, end - first, room);
        });
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Vector &vector) {
  bool isMove = vector.op == VectorOp::Copy && vector.clamp == Clamp{} &&
                vector.function == 0 &&
                vector.a.format.kind == vector.result.format.kind;
  if (isMove && vector.a.format == vector.result.format &&
      !vector.a.format.isPower() && vector.a.memory != Memory::Immediate)
    return std::make_unique<CopyTask>(site, vector.a, vector.result,
                                      vector.extents);
  bool allInteger = llvm::all_of(inputsOf(vector), [](const Operand *input) {
    return input->format.kind == FormatKind::Int32;
  });
  if (allInteger && vector.function != 0)
    return nullptr;
  // Floats would lose bits of an int32, and of a NaN that is only moved.
  return std::make_unique<VectorTask>(
      site, vector,
      allInteger || (isMove && vector.a.format.kind == FormatKind::Float32));
}

std::unique_ptr<Task> fast::prepare(const Site &site,
                                    const Transfer &transfer) {
  if (std::optional<Vector> copy = step::conversionOf(transfer))
    return prepare(site, *copy);
  return std::make_unique<CopyTask>(site, transfer.source, transfer.result,
                                    transfer.extents);
}
