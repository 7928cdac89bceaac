// Which channels can be amplified without changing what a model computes.
#pragma once

#include "Calibrate/Profile.h"

#include "llvm/ADT/IntEqClasses.h"

namespace npu::quantizer {

/// The one computed operand `x` of an operator that is `x * a + b` for some
/// constants, which can take any gain on either side; or null.
mlir::Value affineOperand(ElementwiseOp op);

/// Classes of channels that must have the same gain. In class 0 it is 1.
class ChannelClasses {
public:
  ChannelClasses(const QuantizeContext &context, const Profile &profile);

  unsigned size() const { return classes.getNumClasses(); }
  unsigned of(mlir::Value value, int64_t channel) const {
    return classes[node(value, channel)];
  }
  /// The constants that take the gain of their operator's result.
  llvm::ArrayRef<mlir::OpOperand *> following() const { return followers; }

private:
  /// Each channel that could take a gain has a node, and the rest share node 0.
  unsigned node(mlir::Value value, int64_t channel) const {
    auto found = firstNode.find(value);
    return found == firstNode.end()
               ? 0
               : found->second + channel % channelsOf(value);
  }
  bool isPinned(mlir::Value value) const {
    return classes.findLeader(node(value, 0)) == 0;
  }
  void pin(mlir::ValueRange values);
  void tie(mlir::OpOperand &operand);
  void link(mlir::Operation *op);
  void linkProduct(ProductOpInterface op);
  bool linkElementwise(ElementwiseOp op);
  void linkSlice(SliceOp op);
  void linkMovement(mlir::Operation *op);

  const QuantizeContext &context;
  llvm::DenseMap<mlir::Value, unsigned> firstNode;
  llvm::IntEqClasses classes;
  std::vector<mlir::OpOperand *> followers;
};

} // namespace npu::quantizer
