// The value of a tensor of the npu dialect.
#pragma once

#include "npu/Numerics/Codec.h"
#include "npu/Numerics/HostArray.h"
#include "npu/Numerics/VectorOp.h"

namespace npu {

/// Dense and row-major, a word for each element.
struct Tensor {
  Shape shape;
  Format format;
  std::vector<Word> words;

  /// Converts the values to `format`.
  static Tensor fromFloats(llvm::ArrayRef<int64_t> shape,
                           llvm::ArrayRef<float> values,
                           const Format &format = Format::float32()) {
    Tensor tensor{Shape(shape), format, std::vector<Word>(values.size())};
    Codec(format).encode(values, tensor.words);
    return tensor;
  }

  /// What npu.elementwise gives. The operands broadcast to `shape`.
  static Tensor elementwise(VectorOp kind,
                            llvm::ArrayRef<const Tensor *> operands,
                            llvm::ArrayRef<int64_t> shape, const Format &format,
                            Clamp clamp = {});

  /// One term of each element, as a tensor of its own.
  Tensor term(unsigned index) const {
    Tensor one{shape, format.term(index), words};
    for (Word &word : one.words)
      word = format.termOf(word, index);
    return one;
  }
  std::vector<float> toFloats() const {
    std::vector<float> values(words.size());
    Codec(format).decode(words, values);
    return values;
  }

  bool operator==(const Tensor &) const = default;
};

} // namespace npu
