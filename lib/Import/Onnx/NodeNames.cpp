#include "Onnx/NodeNames.h"

#include "Onnx/Functions.h"

using namespace llvm;

namespace npu::frontend {

/// The innermost module of a list such as `['', 'block', 'block.fc1',
/// 'linear']`, which ends with the node itself. Empty for the outermost.
static std::string moduleOf(const onnx::NodeProto &node) {
  auto additions = additionsOf<NodeAdditions>(node);
  for (const auto &entry : additions.metadata_props())
    if (entry.key() == "pkg.torch.onnx.name_scopes")
      return StringRef(entry.value())
          .rsplit("', '")
          .first.rsplit("', '")
          .second.str();
  return "";
}

static bool isProduct(const onnx::NodeProto &node) {
  return is_contained({"Conv", "ConvTranspose", "Gemm", "MatMul"},
                      node.op_type());
}

/// The module whose `weight` a convolution takes. That is not the node's own
/// where the exporter has folded a normalisation into it.
static StringRef ownerOfWeights(const onnx::NodeProto &node) {
  StringRef weights;
  if (node.op_type().starts_with("Conv") && node.input_size() > 1)
    weights = node.input(1);
  return weights.consume_back(".weight") ? weights : "";
}

std::vector<std::string> nameNodes(const Repeated<onnx::NodeProto> &nodes) {
  std::vector<std::string> names;
  StringMap<int64_t> namesakes, members, products;
  for (const onnx::NodeProto &node : nodes) {
    std::string &module = names.emplace_back(moduleOf(node));
    if (!module.empty() && !ownerOfWeights(node).empty())
      module = ownerOfWeights(node);
    ++namesakes[node.name()];
    ++members[module];
    products[module] += isProduct(node) ? 1 : 0;
  }
  for (auto [name, node] : zip(names, nodes)) {
    StringRef own = node.name();
    auto output = find_if(
        node.output(), [](const std::string &text) { return !text.empty(); });
    if ((own.empty() || namesakes[own] > 1) && output != node.output().end())
      own = *output;
    if (name.empty()) {
      name = own;
    } else if (members[name] > 1 && !(isProduct(node) && products[name] == 1)) {
      own.consume_front("node_");
      name += "/" + own.str();
    }
  }
  return names;
}

} // namespace npu::frontend
