// The names that messages, layers and `--layer` know a graph's nodes by.
#pragma once

#include "Onnx/NodeOrder.h"

namespace npu::frontend {

/// Where PyTorch's exporter recorded a node's module, the node is named after
/// that: `fc1` if it is the module's one node or one product, and otherwise as
/// in `attention/softmax_2`. Any other has its own name, or its first output's
/// if that is empty or not unique.
std::vector<std::string> nameNodes(const Repeated<onnx::NodeProto> &nodes);

} // namespace npu::frontend
