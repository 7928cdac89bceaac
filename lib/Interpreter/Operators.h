// The two halves of evaluate().
#pragma once

#include "npu/Dialect/Npu/Npu.h"

namespace npu {

using Operands = llvm::ArrayRef<const Tensor *>;

/// Each gives the words of a result in the codec's format.
std::vector<Word> compute(ProductOpInterface op, Operands operands,
                          const Codec &codec);
std::vector<Word> compute(PoolOp op, Operands operands, const Codec &codec);
std::vector<Word> compute(ElementwiseOp op, Operands operands,
                          const Codec &codec);
std::vector<Word> reduce(ReduceKind kind, ReducerShape reducer,
                         const Tensor &input, llvm::ArrayRef<int64_t> lengths,
                         const Codec &codec);

/// The words of an operator that only moves data.
std::vector<Word> moveData(mlir::Operation *op, Operands operands);

} // namespace npu
