// Imports the nodes of a graph, a subgraph or a function's body.
#pragma once

#include "Builder/Model.h"
#include "Onnx/QuantizedPairs.h"
#include "npu/Import/Onnx.h"

namespace npu::frontend {

/// Thrown where a computed tensor decides a shape or a branch.
struct NeedsConstant {
  mlir::Value value;
  std::string tensor;
};

/// What all scopes of one import share.
struct ImportState {
  ModelBuilder &model;
  const Functions &functions;
  const OnnxOptions &options;
  int64_t nodes = 0;
  int64_t droppedRoundings = 0;
  /// The nodes that are being imported, outermost first. A refusal leaves them
  /// in place, for its message.
  SmallVector<OrderedNode> path = {};
  /// What subgraphs and functions hold is prepared once, however often they are
  /// expanded.
  std::map<const Repeated<onnx::NodeProto> *, NodeOrder> orders = {};
  std::map<const onnx::TensorProto *, Expr> tensors = {};
};

class Scope {
public:
  Scope(ImportState &state, int64_t opset) : state(state), version(opset) {}

  void define(StringRef name, Expr value) { values[name] = std::move(value); }
  void defineInitializers(const onnx::GraphProto &graph);
  Exprs run(const NodeOrder &order);

  /// Null for the empty name, and for an argument that the caller left out.
  Expr lookUp(StringRef name);
  Expr read(const onnx::TensorProto &tensor) const;
  /// Follows a reference to the caller's attribute; null if there is none.
  const onnx::AttributeProto *
  resolve(const onnx::AttributeProto &attribute) const;
  int64_t opset() const { return version; }
  Exprs runSubgraph(const onnx::GraphProto &graph, ArrayRef<Expr> arguments);

  ImportState &state;
  /// Of the nodes that are being run.
  QuantizedPairs pairs;

private:
  Exprs runNode(const OrderedNode &step);
  Exprs call(const Functions::Function &function, const OrderedNode &step);
  Exprs runNested(const Repeated<onnx::NodeProto> &nodes,
                  ArrayRef<StringRef> outputs);

  int64_t version;
  bool isNested = false;
  /// The graph round a subgraph. A function sees nothing of its caller's.
  Scope *outer = nullptr;
  /// Before the names of a function's nodes.
  std::string prefix;
  llvm::StringMap<const onnx::AttributeProto *> attributes;
  /// Each is decoded when first read, and dropped when last read.
  llvm::StringMap<const onnx::TensorProto *> initializers;
  llvm::StringMap<Expr> values;
};

} // namespace npu::frontend
