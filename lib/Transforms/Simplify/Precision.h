// How much precision each elementwise operator may give up for speed.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

#include "mlir/IR/PatternMatch.h"

namespace npu::simplify {

/// What a rewrite may do to a result. Each allows those before it too.
enum class Loss : uint8_t {
  None,
  /// The last bit may change.
  LastBit,
  /// A tiny result may become zero.
  TinyValues,
};

/// Finds the loss that each elementwise operator's users would not show. As the
/// listener of a rewrite driver, it passes that on to the operator's
/// replacement.
class PrecisionAnalysis : public mlir::RewriterBase::Listener {
public:
  explicit PrecisionAnalysis(mlir::func::FuncOp model);

  /// False for the further operators that a pattern adds beside a replacement,
  /// which are already as that pattern wants them.
  bool allows(mlir::Operation *op, Loss loss) const;

  using Listener::notifyOperationReplaced;
  void notifyOperationReplaced(mlir::Operation *op,
                               mlir::ValueRange replacement) override;
  void notifyOperationErased(mlir::Operation *op) override {
    allowed.erase(op);
  }

private:
  llvm::DenseMap<mlir::Operation *, Loss> allowed;
};

} // namespace npu::simplify
