// Imports the nodes of a graph, a subgraph or a function's body.
#pragma once

#include "Onnx/Node.h"
#include "Onnx/Plan.h"

#include <Additions.pb.h>

namespace npu::frontend {

/// Thrown where a computed tensor decides a shape or a branch.
struct NeedsConstant {
  mlir::Value value;
  std::string tensor;
};

/// The functions that a model defines.
class Functions {
public:
  struct Function {
    const onnx::FunctionProto *proto;
    FunctionAdditions additions;
  };

  explicit Functions(const onnx::ModelProto &model);
  /// Null if the node calls none.
  const Function *find(const onnx::NodeProto &node) const;

  /// Refuses, in one message, all the operators that the plan needs and the
  /// table lacks. Subgraphs wait until they are entered, since some never are.
  void checkSupported(const Plan &plan) const;
  bool isSupported(const onnx::NodeProto &node) const;

private:
  struct Survey {
    /// The nodes that use each unknown operator.
    std::map<std::string, SmallVector<StringRef>> missing;
    /// The nodes that each function expands to.
    llvm::DenseMap<const Function *, int64_t> sizes;
  };
  /// Gives the nodes that this one expands to, or a number past the limit.
  int64_t visit(const onnx::NodeProto &node, StringRef name, int64_t depth,
                Survey &survey) const;

  llvm::StringMap<Function> functions;
};

/// What all scopes of one import share.
struct Session {
  Graph &graph;
  const Functions &functions;
  const std::optional<std::string> &folder;
  int64_t nodes = 0;
  /// The nodes that are being imported, outermost first. A refusal leaves them
  /// in place, for its message.
  SmallVector<Step> path = {};
};

/// The version of the standard domain, or `fallback` if it is not listed.
int64_t standardOpset(const Repeated<onnx::OperatorSetIdProto> &imports,
                      int64_t fallback);
void checkNodes(int64_t nodes);
/// The operator's name in the table.
std::string operatorName(const onnx::NodeProto &node);

class Scope {
public:
  Scope(Session &session, int64_t opset) : session(session), version(opset) {}

  void define(StringRef name, Expr value) { values[name] = std::move(value); }
  void defineInitializers(const onnx::GraphProto &graph);
  Exprs run(const Plan &plan);

  /// Null for the empty name, and for an argument that the caller left out.
  Expr lookUp(StringRef name);
  Expr read(const onnx::TensorProto &tensor) const;
  /// Follows a reference to the caller's attribute; null if there is none.
  const onnx::AttributeProto *
  resolve(const onnx::AttributeProto &attribute) const;
  int64_t opset() const { return version; }
  Exprs runSubgraph(const onnx::GraphProto &graph, ArrayRef<Expr> arguments);

  Session &session;

private:
  Exprs runNode(const Step &step);
  Exprs call(const Functions::Function &function, const Step &step);
  Exprs runNested(const Repeated<onnx::NodeProto> &nodes,
                  ArrayRef<StringRef> outputs);

  int64_t version;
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
