// Layers: which node of the source model an operator belongs to. Options such
// as
// `--layer`, the statistics and the report all refer to layers by name.
#pragma once

#include "mlir/IR/Builders.h"

namespace npu {

/// On an operator: the name of its layer, as a string.
inline constexpr llvm::StringLiteral layerAttrName = "npu.layer";

/// The operator's `npu.layer`. Without one it is the first name in its
/// location, as in `loc("fc1")`, or else its mnemonic.
llvm::StringRef layerName(mlir::Operation *op);

/// What a new operator inherits from the one that it replaces or serves.
struct Origin {
  Origin(mlir::Operation *op);
  Origin(mlir::OpState op) : Origin(op.getOperation()) {}
  /// The operator that defines a value. An input is a layer of its own, with
  /// the name of its port.
  Origin(mlir::Value value);
  /// A location, and the layer that it names, if any.
  explicit Origin(mlir::Location location);

  /// Puts an operator in the layer.
  void name(mlir::Operation *op) const;

  /// `Op::create`, at this location and in this layer:
  /// `Origin(conv).create<ReshapeOp>(builder, type, input)`.
  template <typename Op, typename... Args>
  Op create(mlir::OpBuilder &builder, Args &&...args) const {
    Op op = Op::create(builder, location, std::forward<Args>(args)...);
    name(op);
    return op;
  }

  /// For diagnostics.
  mlir::Location location;
  /// Null if the layer has no name.
  mlir::StringAttr layer;
};

} // namespace npu
