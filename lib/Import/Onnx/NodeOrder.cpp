// Prunes and orders a graph's nodes.
#include "Onnx/NodeOrder.h"

#include "Onnx/NodeNames.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace npu::frontend {

static SmallVector<StringRef> readsOf(const onnx::NodeProto &node);

static SmallVector<StringRef> capturesOf(const onnx::GraphProto &graph) {
  StringSet<> own;
  own.insert_range(namesOf(graph.input()));
  own.insert_range(namesOf(graph.initializer()));
  SmallVector<StringRef> reads = namesOf(graph.output());
  for (const onnx::NodeProto &node : graph.node()) {
    own.insert_range(node.output());
    reads.append(readsOf(node));
  }
  erase_if(reads, [&](StringRef name) { return own.contains(name); });
  return reads;
}

static SmallVector<StringRef> readsOf(const onnx::NodeProto &node) {
  SmallVector<StringRef> reads(node.input().begin(), node.input().end());
  erase(reads, "");
  for (const onnx::AttributeProto &attribute : node.attribute())
    if (attribute.has_g())
      reads.append(capturesOf(attribute.g()));
  return reads;
}

static std::vector<OrderedNode>
stepsOf(const Repeated<onnx::NodeProto> &nodes) {
  std::vector<OrderedNode> steps;
  for (auto [node, name] : zip(nodes, nameNodes(nodes)))
    steps.push_back({&node, std::move(name), readsOf(node)});
  return steps;
}

namespace {
/// A depth-first search for producers, with its own stack as graphs are deep.
class ProducerSearch {
public:
  explicit ProducerSearch(ArrayRef<OrderedNode> steps) : steps(steps) {
    for (const OrderedNode &step : steps)
      for (const std::string &output : step.node->output())
        if (!output.empty() && !producers.try_emplace(output, &step).second)
          refuse("two nodes compute the tensor '{0}'", output);
  }

  /// The steps that the tensors need, each after those that it reads.
  std::vector<const OrderedNode *>
  postOrder(ArrayRef<StringRef> tensors) const {
    enum State : uint8_t { Unseen, Open, Done };
    std::vector<State> states(steps.size(), Unseen);
    std::vector<const OrderedNode *> order;
    SmallVector<std::pair<const OrderedNode *, ArrayRef<StringRef>>> stack{
        {nullptr, tensors}};
    while (stack.size() > 1 || !stack.back().second.empty()) {
      auto &[step, pending] = stack.back();
      if (pending.empty()) {
        states[step - steps.data()] = Done;
        order.push_back(stack.pop_back_val().first);
      } else if (const OrderedNode *next =
                     producers.lookup(pending.consume_front())) {
        State &state = states[next - steps.data()];
        if (state == Open)
          refuse("node '{0}' depends on its own result", next->name);
        if (state == Unseen) {
          state = Open;
          stack.emplace_back(next, next->reads);
        }
      }
    }
    return order;
  }

private:
  ArrayRef<OrderedNode> steps;
  StringMap<const OrderedNode *> producers;
};
} // namespace

NodeOrder::NodeOrder(const Repeated<onnx::NodeProto> &nodes,
                     ArrayRef<StringRef> outputs)
    : outputs(outputs) {
  std::vector<OrderedNode> all = stepsOf(nodes);
  ProducerSearch search(all);
  std::vector<const OrderedNode *> needed = search.postOrder(outputs);
  llvm::sort(needed);
  SmallVector<StringRef> inFileOrder;
  for (const OrderedNode *step : needed)
    append_range(inFileOrder, step->node->output());
  for (const OrderedNode *step : search.postOrder(inFileOrder)) {
    // More than an ordinary node has, so that such a node counts just once.
    constexpr int64_t partsPerNode = 32;
    steps.push_back(*step);
    weight += 1 + (std::ssize(step->reads) + step->node->output_size() +
                   step->node->attribute_size()) /
                      partsPerNode;
    for (StringRef name : step->reads)
      ++uses[name];
  }
  for (StringRef name : outputs)
    ++uses[name];
}

} // namespace npu::frontend
