// What a node's type refers to: an operator of the table, or a function that
// the model defines.
#pragma once

#include "Onnx/NodeOrder.h"

#include <Additions.pb.h>
#include <map>

namespace npu::frontend {

bool isStandard(StringRef domain);
/// The version of the standard domain, or `fallback` if it is not listed.
int64_t standardOpset(const Repeated<onnx::OperatorSetIdProto> &imports,
                      int64_t fallback);
/// The operator's name in the table.
std::string operatorName(const onnx::NodeProto &node);
/// Refuses more nodes than the limit.
void checkNodes(int64_t nodes);

/// The fields of a message that Additions.proto has.
template <typename Additions>
Additions additionsOf(const auto &message) {
  Additions additions;
  if (!additions.ParseFromString(message.unknown_fields()))
    refuse("the fields of '{0}' are damaged", message.name());
  return additions;
}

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

private:
  llvm::StringMap<Function> functions;
};

/// The operators that a graph needs and the table lacks, found before any work
/// is done. Subgraphs wait until they are entered, since some never are.
class SupportCheck {
public:
  SupportCheck(const Functions &functions, const NodeOrder &order);

  /// Refuses all of them in one message, and a graph that expands too far.
  void check() const;
  bool isSupported(const OrderedNode &step) const {
    return !unsupported.contains(step.node);
  }

private:
  struct Expansion {
    /// At most a little past the limit.
    int64_t nodes = 1;
    bool isSupported = true;
  };
  Expansion expand(const onnx::NodeProto &node, StringRef name, int64_t depth);

  const Functions &functions;
  llvm::DenseMap<const Functions::Function *, Expansion> expansions;
  int64_t nodes = 0;
  llvm::DenseSet<const onnx::NodeProto *> unsupported;
  /// The nodes that use each unknown operator.
  std::map<std::string, SmallVector<StringRef>> missing;
};

} // namespace npu::frontend
