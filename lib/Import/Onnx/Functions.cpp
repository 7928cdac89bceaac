// Model-local functions, and the check that every operator is known.
#include "Onnx/Functions.h"

#include "Onnx/Table.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace npu::frontend {

bool isStandard(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

int64_t standardOpset(const Repeated<onnx::OperatorSetIdProto> &imports,
                      int64_t fallback) {
  for (const onnx::OperatorSetIdProto &opset : imports) {
    if (!isStandard(opset.domain()))
      continue;
    if (opset.version() < oldestOpset || opset.version() > newestOpset)
      refuse("opset {0} is not supported; export the model with one from {1} "
             "to {2}, or convert it with onnx.version_converter",
             opset.version(), oldestOpset, newestOpset);
    return opset.version();
  }
  return fallback;
}

static std::string qualified(const std::string &domain,
                             const std::string &name) {
  // QONNX's operators had these domains before their own.
  if (domain == "onnx.brevitas" || domain == "finn.custom_op.general")
    return "qonnx.custom_op.general." + name;
  return isStandard(domain) ? name : domain + "." + name;
}

std::string operatorName(const onnx::NodeProto &node) {
  return qualified(node.domain(), node.op_type());
}

Functions::Functions(const onnx::ModelProto &model) {
  for (const onnx::FunctionProto &proto : model.functions()) {
    Function function{&proto, additionsOf<FunctionAdditions>(proto)};
    std::string key = qualified(proto.domain(), proto.name()) + ":" +
                      function.additions.overload();
    functions[key] = std::move(function);
  }
}

const Functions::Function *Functions::find(const onnx::NodeProto &node) const {
  auto found = functions.find(operatorName(node) + ":" +
                              additionsOf<NodeAdditions>(node).overload());
  return found == functions.end() ? nullptr : &found->second;
}

void checkNodes(int64_t nodes) {
  if (nodes > limits::nodes)
    refuse("with its functions and loops expanded, the model is past the limit "
           "of {0} nodes",
           limits::nodes);
}

SupportCheck::SupportCheck(const Functions &functions, const NodeOrder &order)
    : functions(functions) {
  for (const OrderedNode &step : order.steps) {
    Expansion expansion = expand(*step.node, step.name, 0);
    nodes += expansion.nodes;
    if (!expansion.isSupported)
      unsupported.insert(step.node);
  }
}

SupportCheck::Expansion SupportCheck::expand(const onnx::NodeProto &node,
                                             StringRef name, int64_t depth) {
  const Functions::Function *function = functions.find(node);
  if (!function) {
    bool isKnown = findOperator(operatorName(node)) != nullptr;
    if (!isKnown)
      missing[operatorName(node)].push_back(name);
    return {.isSupported = isKnown};
  }
  // A function that calls itself finds this entry, and is refused when it runs.
  if (depth > limits::nesting || !expansions.try_emplace(function).second)
    return expansions.lookup(function);
  Expansion whole;
  for (const onnx::NodeProto &inner : function->proto->node()) {
    Expansion part = expand(inner, name, depth + 1);
    whole.nodes = std::min(whole.nodes + part.nodes, limits::nodes + 1);
    whole.isSupported &= part.isSupported;
  }
  return expansions[function] = whole;
}

void SupportCheck::check() const {
  constexpr size_t mostNames = 3;
  checkNodes(nodes);
  SmallVector<std::string> entries;
  for (const auto &[type, names] : missing) {
    std::string entry =
        formatv("{0} (node{1} '{2}'", type, names.size() > 1 ? "s" : "",
                llvm::join(ArrayRef(names).take_front(mostNames), "', '"));
    if (names.size() > mostNames)
      entry += formatv(" and {0} more", names.size() - mostNames);
    if (hasDataDependentShape(type))
      entry += ", whose result has a data-dependent shape";
    if (StringRef(type).starts_with("com.microsoft.nchwc."))
      entry += ", in one processor's layout; optimize at ORT_ENABLE_EXTENDED";
    entries.push_back(entry + ")");
  }
  if (!entries.empty())
    refuse("unsupported operator{0}: {1}", entries.size() > 1 ? "s" : "",
           llvm::join(entries, ", "));
}

} // namespace npu::frontend
