// The npu dialect. dialects/NpuOps.td says what its operators mean.
#pragma once

#include "npu/Dialect/Npu/Tensor.h"
#include "npu/Machine/EntryPoint.h"
#include "npu/Machine/Instruction.h"
#include "npu/Machine/Target.h"
#include "npu/Machine/Tolerance.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace npu {

/// The format of an element type, or of a tensor's elements.
Format formatOf(mlir::Type type);
inline Format formatOf(mlir::Value value) { return formatOf(value.getType()); }
mlir::Type elementType(mlir::MLIRContext *context, const Format &format);
mlir::RankedTensorType tensorType(mlir::MLIRContext *context,
                                  llvm::ArrayRef<int64_t> shape,
                                  const Format &format);
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) {
  return mlir::cast<mlir::RankedTensorType>(value.getType()).getShape();
}

/// A null attribute stands for no bounds.
Clamp toClamp(mlir::DenseF32ArrayAttr bounds);
mlir::DenseF32ArrayAttr toBounds(mlir::MLIRContext *context, Clamp clamp);

/// As #npu.state describes them.
enum class StateRole : uint8_t { Carried, Cache, Mask, Positions, Lasting };
constexpr auto enumNames(StateRole) {
  return std::array{"carried", "cache", "mask", "positions", "lasting"};
}

/// The positions along an axis of windows.
inline int64_t windowCount(int64_t paddedInput, int64_t kernel, int64_t stride,
                           int64_t dilation) {
  int64_t span = (kernel - 1) * dilation + 1;
  return paddedInput < span ? 0 : (paddedInput - span) / stride + 1;
}

/// As a list in brackets. MLIR's own printer keeps only seven digits of each.
void printExactly(mlir::AsmPrinter &printer, llvm::ArrayRef<float> numbers);

template <NamedEnum E>
mlir::FailureOr<E> parseKeywordAs(mlir::AsmParser &parser) {
  llvm::SMLoc location = parser.getCurrentLocation();
  llvm::StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return mlir::failure();
  if (std::optional<E> value = parseEnum<E>(keyword))
    return *value;
  return parser.emitError(location)
         << "expected one of " << enumNames(E{}) << ", got " << keyword;
}

} // namespace npu

#include "npu/Dialect/Npu/Npu-dialect.h.inc"
#include "npu/Dialect/Npu/Npu-op-interface.h.inc"
#define GET_ATTRDEF_CLASSES
#include "npu/Dialect/Npu/Npu-attrdef.h.inc"
#define GET_TYPEDEF_CLASSES
#include "npu/Dialect/Npu/Npu-typedef.h.inc"
#define GET_OP_CLASSES
#include "npu/Dialect/Npu/Npu-op.h.inc"
