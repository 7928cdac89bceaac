// Cuts a graph from the front, for --inputs.
#pragma once

#include "Onnx/NodeOrder.h"

namespace npu::frontend {

/// Makes the named tensors inputs of the graph, which no node computes any
/// more. Gives the names of those whose type it had to take for float32.
std::vector<std::string> cutFront(onnx::GraphProto &graph,
                                  ArrayRef<std::string> names);

} // namespace npu::frontend
