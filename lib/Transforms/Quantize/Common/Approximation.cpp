#include "Common/Approximation.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

void quantizer::roundRows(MutableArrayRef<float> values, size_t length) {
  withSimd(bestSimd(), [=, fixed = FixedPoint(rowFormat())] {
    for (float *row = values.begin(); row != values.end(); row += length) {
      float scale =
                std::max(peakOf({row, length}) * (1 / rowTop), leastRowScale),
            inverse = 1 / scale;
      for (size_t n = 0; n < length; ++n)
        row[n] = fixed.decode(fixed.encode(row[n] * inverse)) * scale;
    }
  });
}

Tensor Approximation::round(Value value, std::vector<float> values) const {
  if (rowScaled.contains(value)) {
    values =
        Tensor::fromFloats(shapeOf(value), values, formatOf(value)).toFloats();
    roundRows(values, channelsOf(value));
    return Tensor::fromFloats(shapeOf(value), values);
  }
  auto found = rescalings.find(value);
  if (found == rescalings.end())
    return Tensor::fromFloats(shapeOf(value), values, formatOf(value));
  withSimd(bestSimd(), [all = MutableArrayRef(values),
                        fixed = FixedPoint(formatOf(value)),
                        rescaling = found->second] {
    for (float &each : all)
      each = rescaling.undo(fixed.decode(fixed.encode(rescaling(each))));
  });
  return Tensor::fromFloats(shapeOf(value), values);
}

bool quantizer::allowsRescaling(Value value, bool withOffset,
                                function_ref<bool(Value)> shares) {
  // These put in elements of their own.
  Operation *source = value.getDefiningOp();
  if (isa_and_present<ConstantOp, PadOp, GatherOp>(source) ||
      (isMovement(source) && !llvm::all_of(movedOperands(source), shares)))
    return false;
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    if (auto product = dyn_cast<ProductOpInterface>(use.getOwner()))
      return holdsFloats(product.getWeights()) &&
             (!withOffset || hasFilters(product));
    return passesElementsOn(use.getOwner()) &&
           shares(use.getOwner()->getResult(0));
  });
}

bool quantizer::allowsRowScales(Value value) {
  // A product of fewer rows waits for its weights, so a pass more is free.
  constexpr int64_t fewestRows = 8;
  auto type = cast<ShapedType>(value.getType());
  return !isConstant(value) &&
         type.getNumElements() >= fewestRows * channelsOf(value) &&
         llvm::all_of(value.getUses(), [](OpOperand &use) {
           auto product = dyn_cast<MatMulOp>(use.getOwner());
           return product && use.getOperandNumber() == 0 &&
                  holdsFloats(product.getWeights());
         });
}
