// Elementwise arithmetic on whole tensors.
#include "npu/Dialect/Npu/Tensor.h"

#include "npu/Numerics/Strides.h"

using namespace llvm;
using namespace npu;

Tensor Tensor::elementwise(VectorOp kind, ArrayRef<const Tensor *> operands,
                           ArrayRef<int64_t> shape, const Format &format,
                           Clamp clamp) {
  SmallVector<Codec, 3> codecs;
  SmallVector<std::vector<Word>, 3> broadcast;
  SmallVector<VectorInput, 3> inputs;
  for (const Tensor *operand : operands) {
    ArrayRef<Word> words = operand->words;
    if (ArrayRef(operand->shape) != shape)
      words = broadcast.emplace_back(
          readBox(words.data(), shape, stridesOf(operand->shape)));
    inputs.push_back({&codecs.emplace_back(operand->format), words});
  }
  Tensor result{Shape(shape), format, std::vector<Word>(elementCount(shape))};
  apply(kind, inputs, clamp, Codec(format), result.words);
  return result;
}
