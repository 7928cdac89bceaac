// A switch over the operators of the npu dialect that must cover them all.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

namespace npu {

/// For one case that covers several operators: `[](OneOf<A, B> auto op) {}`.
template <typename Op, typename... Ops>
concept OneOf = (std::is_same_v<Op, Ops> || ...);

namespace detail {
template <typename Result, typename Op, typename... Others>
Result visitAs(mlir::Operation *op, auto &visitor) {
  if constexpr (sizeof...(Others) > 0)
    if (!mlir::isa<Op>(op))
      return visitAs<Result, Others...>(op, visitor);
  return visitor(mlir::cast<Op>(op));
}
} // namespace detail

/// Calls the case whose parameter fits `op`, which is of the npu dialect. A
/// case takes an operator's class, or an interface to cover several; the class
/// wins. The list of operators comes from ODS, so a call that lacks a case for
/// one does not compile. A case on `Operation *` or `auto` would defeat that.
///
///     visitOperator<int>(op, [](ConvOp conv) { return 1; },
///                        [](DataMovementOpInterface move) { return 0; }, ...)
template <typename Result = void, typename... Cases>
Result visitOperator(mlir::Operation *op, Cases &&...cases) {
  auto visitor = llvm::makeVisitor(std::forward<Cases>(cases)...);
  return detail::visitAs<Result,
#define GET_OP_LIST
#include "npu/Dialect/Npu/Npu-op.cpp.inc"
                         >(op, visitor);
}

} // namespace npu
