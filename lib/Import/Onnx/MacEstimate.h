// Roughly how the multiply-accumulates of a graph are spread over its nodes,
// for a graph that cannot be imported and so has no shapes.
#pragma once

#include "Onnx/NodeOrder.h"

namespace npu::frontend {

/// For each step: its weights, times the positions that they are applied at.
/// Those follow from the inputs' declared shapes and the strides since.
std::vector<double> estimateMacs(const onnx::GraphProto &graph,
                                 const NodeOrder &order);

} // namespace npu::frontend
