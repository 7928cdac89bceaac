// The evaluation of each operator, which evaluate() chooses from.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

namespace npu {

using Operands = llvm::ArrayRef<const Tensor *>;

/// Each gives the words of a result in the codec's format.
std::vector<Word> compute(ProductOpInterface op, Operands operands,
                          const Codec &codec);
std::vector<Word> compute(PoolOp op, Operands operands, const Codec &codec);
std::vector<Word> compute(LookupOp op, Operands operands, const Codec &codec);
std::vector<Word> reduce(ReduceKind kind, ReducerShape reducer,
                         const Tensor &input, llvm::ArrayRef<int64_t> lengths,
                         const Codec &codec);

/// Each gives the words of a result in the format of the first operand.
std::vector<Word> moveWords(TransposeOp op, Operands operands);
std::vector<Word> moveWords(SliceOp op, Operands operands);
std::vector<Word> moveWords(ConcatOp op, Operands operands);
std::vector<Word> moveWords(PadOp op, Operands operands);
std::vector<Word> moveWords(GatherOp op, Operands operands);
std::vector<Word> moveWords(UpdateOp op, Operands operands);

} // namespace npu
