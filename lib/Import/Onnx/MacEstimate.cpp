// Carries counts of weights and of positions through a graph.
#include "Onnx/MacEstimate.h"

#include "Onnx/Functions.h"
#include "Onnx/Table.h"

using namespace llvm;

namespace npu::frontend {

static double productOf(const auto &sizes) {
  double count = 1;
  for (int64_t size : sizes)
    count *= static_cast<double>(std::max<int64_t>(size, 1));
  return count;
}

/// Its elements over its channels, which are the fewer of the second axis and
/// the last. Integers are taken for tokens, which have no channels.
static double positionsOf(const onnx::ValueInfoProto &input) {
  // For a free size other than the batch.
  constexpr int64_t typicalSize = 128;
  const auto &type = input.type().tensor_type();
  Shape shape;
  for (const auto &dim : type.shape().dim())
    shape.push_back(dim.dim_value() > 0 ? dim.dim_value()
                    : shape.empty()     ? 1
                                        : typicalSize);
  if (shape.size() < 2)
    return 1;
  bool isTokens = type.elem_type() == onnx::TensorProto::INT64 ||
                  type.elem_type() == onnx::TensorProto::INT32;
  return productOf(shape) /
         static_cast<double>(isTokens ? 1 : std::min(shape[1], shape.back()));
}

static double stridesOf(const onnx::NodeProto &node) {
  for (const onnx::AttributeProto &attribute : node.attribute())
    if (attribute.name() == "strides")
      return productOf(attribute.ints());
  return 1;
}

std::vector<double> estimateMacs(const onnx::GraphProto &graph,
                                 const NodeOrder &order) {
  // A constant has weights, and any other tensor has positions.
  StringMap<double> weights, positions;
  for (const onnx::TensorProto &tensor : graph.initializer())
    weights[tensor.name()] = productOf(tensor.dims());
  for (const onnx::ValueInfoProto &input : graph.input())
    if (!weights.contains(input.name()))
      positions[input.name()] = positionsOf(input);

  std::vector<double> macs;
  for (const OrderedNode &step : order.steps) {
    double held = 0, before = 0;
    for (StringRef name : step.reads) {
      held = std::max(held, weights.lookup(name));
      before = std::max(before, positions.lookup(name));
    }
    for (const onnx::AttributeProto &attribute : step.node->attribute())
      if (attribute.has_t())
        held = productOf(attribute.t().dims());
    StringRef type = step.node->op_type();
    bool spreads = type == "ConvTranspose";
    double after = spreads ? before * stridesOf(*step.node)
                           : std::max(before / stridesOf(*step.node), 1.0);
    if (type.starts_with("Global") || type.ends_with("Gemm") || type == "Shape")
      after = 1;
    for (StringRef name : step.node->output())
      if (before > 0)
        positions[name] = after;
      else
        weights[name] = held;
    macs.push_back(before > 0 && isProduct(operatorName(*step.node))
                       ? held * (spreads ? before : after)
                       : 0);
  }
  return macs;
}

} // namespace npu::frontend
