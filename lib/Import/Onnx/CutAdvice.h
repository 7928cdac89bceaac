// Says how to cut a graph so as to leave out the nodes that are refused.
#pragma once

#include "Onnx/NodeOrder.h"

namespace npu::frontend {

/// The end of a refusal's message, or nothing. Refused nodes divide the graph
/// into parts, and it gives the flags for the one with the most
/// multiply-accumulates. `inputs` are the graph's, less those that are weights.
std::string adviseCut(const onnx::GraphProto &graph, const NodeOrder &order,
                      const llvm::StringSet<> &inputs,
                      llvm::function_ref<bool(const OrderedNode &)> isRefused);

} // namespace npu::frontend
