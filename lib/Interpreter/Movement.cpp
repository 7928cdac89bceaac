// The operators that move data and leave its words alone.
#include "Operators.h"

#include "npu/Numerics/Strides.h"

#include <numeric>

using namespace mlir;
using namespace npu;

static int64_t offsetOf(ArrayRef<int64_t> index, ArrayRef<int64_t> strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(),
                            int64_t{0});
}

static void writeBox(const Tensor &box, Word *first,
                     ArrayRef<int64_t> strides) {
  forEachOffset(box.shape, strides, [&](int64_t index, int64_t offset) {
    first[offset] = box.words[index];
  });
}

std::vector<Word> npu::moveWords(TransposeOp op, Operands operands) {
  Shape from = stridesOf(operands[0]->shape), strides;
  for (int64_t axis : op.getPermutation())
    strides.push_back(from[axis]);
  return readBox(operands[0]->words.data(), shapeOf(op), strides);
}

std::vector<Word> npu::moveWords(SliceOp op, Operands operands) {
  Shape strides = stridesOf(operands[0]->shape);
  int64_t first = offsetOf(op.getOffsets(), strides);
  // A step that is never taken may be too large to multiply.
  for (auto [stride, step, size] :
       llvm::zip(strides, op.getSteps(), shapeOf(op)))
    stride *= size == 1 ? 0 : step;
  return readBox(&operands[0]->words[first], shapeOf(op), strides);
}

std::vector<Word> npu::moveWords(ConcatOp op, Operands operands) {
  std::vector<Word> result(op.getType().getNumElements());
  Shape strides = stridesOf(shapeOf(op));
  int64_t first = 0;
  for (const Tensor *part : operands) {
    writeBox(*part, &result[first], strides);
    first += part->shape[op.getAxis()] * strides[op.getAxis()];
  }
  return result;
}

std::vector<Word> npu::moveWords(PadOp op, Operands operands) {
  Word fill = Codec(operands[0]->format).encode(op.getValue().convertToFloat());
  std::vector<Word> result(op.getType().getNumElements(), fill);
  Shape strides = stridesOf(shapeOf(op));
  writeBox(*operands[0], &result[offsetOf(op.getLow(), strides)], strides);
  return result;
}

std::vector<Word> npu::moveWords(GatherOp op, Operands operands) {
  const Tensor &table = *operands[0];
  int64_t rows = table.shape[1], width = table.shape[2];
  std::vector<Word> result(op.getType().getNumElements());
  Word *to = result.data();
  for (int64_t outer = 0; outer < table.shape[0]; ++outer)
    for (Word index : operands[1]->words) {
      auto row = static_cast<int32_t>(index);
      if (row >= 0 && row < rows)
        std::copy_n(&table.words[(outer * rows + row) * width], width, to);
      to += width;
    }
  return result;
}

std::vector<Word> npu::moveWords(UpdateOp, Operands operands) {
  const Tensor &table = *operands[0];
  int64_t rows = table.shape[1], width = table.shape[2];
  std::vector<Word> result = table.words;
  const Word *from = operands[1]->words.data();
  for (int64_t outer = 0; outer < table.shape[0]; ++outer)
    for (Word index : operands[2]->words) {
      auto row = static_cast<int32_t>(index);
      if (row >= 0 && row < rows)
        std::copy_n(from, width, &result[(outer * rows + row) * width]);
      from += width;
    }
  return result;
}
