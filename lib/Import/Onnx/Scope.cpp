// Runs each node's handler, and expands subgraphs and functions in place.
#include "Onnx/Scope.h"

#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

using namespace mlir;

namespace npu::frontend {

void Scope::defineInitializers(const onnx::GraphProto &graph) {
  if (graph.sparse_initializer_size() > 0)
    refuse("sparse initializers are not supported; store them dense");
  for (const onnx::TensorProto &tensor : graph.initializer())
    initializers[tensor.name()] = &tensor;
}

Expr Scope::read(const onnx::TensorProto &tensor) const {
  if (auto earlier = state.tensors.find(&tensor);
      earlier != state.tensors.end())
    return earlier->second;
  Expr value = readTensor(state.model.graph(), tensor, state.options);
  if (isNested)
    state.tensors[&tensor] = value;
  return value;
}

Expr Scope::lookUp(StringRef name) {
  if (name.empty())
    return {};
  if (auto found = values.find(name); found != values.end())
    return found->second;
  if (const onnx::TensorProto *tensor = initializers.lookup(name))
    return values[name] = read(*tensor);
  if (!outer)
    refuse("nothing defines the tensor '{0}'", name);
  return outer->lookUp(name);
}

const onnx::AttributeProto *
Scope::resolve(const onnx::AttributeProto &attribute) const {
  if (attribute.ref_attr_name().empty())
    return &attribute;
  return outer ? outer->resolve(attribute)
               : attributes.lookup(attribute.ref_attr_name());
}

Exprs Scope::runNode(const OrderedNode &step) {
  if (const Functions::Function *function = state.functions.find(*step.node))
    return call(*function, step);
  Node node(*step.node, *this);
  std::string type = operatorName(*step.node);
  if (version == 0 && isStandard(step.node->domain()))
    refuse("the model does not say which opset it uses");
  Exprs results = importAtOpset(type, node);
  node.checkAllRead();
  return results;
}

Exprs Scope::run(const NodeOrder &order) {
  Origin before = state.model.graph().getOrigin();
  llvm::StringMap<int64_t> uses = order.uses;
  if (!state.options.keepsRounding)
    pairs = QuantizedPairs(order, state.functions);
  for (const OrderedNode &step : order.steps) {
    state.path.push_back(step);
    state.model.graph().startLayer(prefix + step.name);
    Exprs results = runNode(step);
    for (auto [n, name] : llvm::enumerate(step.node->output())) {
      if (!uses.contains(name))
        continue;
      if (n >= results.size() || !results[n])
        refuse("output {0}, '{1}', is not supported", n, name);
      checkRank(results[n].rank());
      define(name, results[n]);
    }
    for (StringRef name : step.reads)
      if (--uses[name] == 0)
        values.erase(name);
    state.path.pop_back();
  }
  state.model.graph().setOrigin(before);
  Exprs outputs;
  for (StringRef name : order.outputs)
    if (!outputs.emplace_back(lookUp(name)))
      refuse("the output '{0}' has no value", name);
  return outputs;
}

Exprs Scope::runNested(const Repeated<onnx::NodeProto> &nodes,
                       ArrayRef<StringRef> outputs) {
  if (std::ssize(state.path) > limits::nesting)
    refuse("subgraphs and functions are nested past the limit of {0}",
           limits::nesting);
  isNested = true;
  auto [entry, isNew] = state.orders.try_emplace(&nodes, nodes, outputs);
  const NodeOrder &order = entry->second;
  if (isNew)
    SupportCheck(state.functions, order).check();
  state.nodes += order.weight;
  checkNodes(state.nodes);
  return run(order);
}

Exprs Scope::runSubgraph(const onnx::GraphProto &graph,
                         ArrayRef<Expr> arguments) {
  if (graph.input_size() != std::ssize(arguments))
    refuse("expected a subgraph of {0} inputs, got {1}", arguments.size(),
           graph.input_size());
  Scope inner(state, version);
  inner.outer = this;
  inner.prefix = prefix;
  inner.defineInitializers(graph);
  for (auto [input, argument] : llvm::zip(graph.input(), arguments))
    inner.define(input.name(), argument);
  return inner.runNested(graph.node(), namesOf(graph.output()));
}

Exprs Scope::call(const Functions::Function &function,
                  const OrderedNode &step) {
  const onnx::FunctionProto &body = *function.proto;
  const onnx::NodeProto &node = *step.node;
  if (node.input_size() > body.input_size())
    refuse("expected at most {0} inputs, got {1}", body.input_size(),
           node.input_size());
  Scope inner(state, standardOpset(body.opset_import(), version));
  inner.prefix = prefix + step.name + "/";
  for (int n = 0; n < body.input_size(); ++n)
    inner.define(body.input(n),
                 n < node.input_size() ? lookUp(node.input(n)) : Expr());
  for (const auto &attribute : function.additions.attribute_proto())
    inner.attributes[attribute.name()] = &attribute;
  for (const auto &attribute : node.attribute())
    if (const onnx::AttributeProto *value = resolve(attribute))
      inner.attributes[attribute.name()] = value;
  return inner.runNested(
      body.node(),
      SmallVector<StringRef>(body.output().begin(), body.output().end()));
}

} // namespace npu::frontend
