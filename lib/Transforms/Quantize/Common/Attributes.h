// Helpers for the attributes in which the passes hand on what they learn.
#pragma once

#include "Common/Context.h"

#include "npu/Dialect/Calib/Calib.h"

namespace npu::quantizer {

/// A value's attributes are those of its operator, or of the argument.
mlir::Attribute getValueAttr(mlir::Value value, llvm::StringRef name);
void setValueAttr(mlir::Value value, llvm::StringRef name,
                  mlir::Attribute attribute);

/// Takes every attribute of the calib dialect off the model.
bool isCalibAttr(mlir::NamedAttribute attribute);
void removeCalibAttrs(mlir::func::FuncOp model);

/// T is float, double or uint8_t.
template <typename T>
auto toElements(mlir::MLIRContext *context, const std::vector<T> &values) {
  mlir::Builder builder(context);
  auto of = [&](mlir::Type element) {
    return mlir::RankedTensorType::get(std::ssize(values), element);
  };
  if constexpr (std::is_integral_v<T>)
    return mlir::DenseIntElementsAttr::get(
        of(builder.getIntegerType(8, /*isSigned=*/false)),
        llvm::ArrayRef(values));
  else
    return mlir::DenseFPElementsAttr::get(
        of(sizeof(T) == sizeof(float) ? mlir::Type(builder.getF32Type())
                                      : builder.getF64Type()),
        llvm::ArrayRef(values));
}

/// Fails unless the elements are of type T. Null stands for none.
template <typename T>
bool fromElements(mlir::DenseElementsAttr elements, std::vector<T> &values) {
  if (!elements)
    return true;
  auto range = elements.tryGetValues<T>();
  if (succeeded(range))
    values.assign(range->begin(), range->end());
  return succeeded(range);
}

/// The error of a pass that lacks what `earlierPass` records, or finds that it
/// was recorded for another model or other samples.
mlir::LogicalResult reportMissing(const QuantizeContext &context,
                                  llvm::StringRef earlierPass);

} // namespace npu::quantizer
