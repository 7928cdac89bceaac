// Declares the tensors of a cut as inputs, and finds their types.
#include "Onnx/FrontCut.h"

#include "Onnx/Functions.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using onnx::TensorProto;

namespace npu::frontend {

/// By tensor. An unknown type is UNDEFINED, which is 0.
using Types = StringMap<int64_t>;

/// Most operators give the type of their first input.
static int64_t resultType(const onnx::NodeProto &node, int output,
                          const Types &types) {
  auto typeOf = [&](int input, int64_t fallback = TensorProto::UNDEFINED) {
    return input < node.input_size() && !node.input(input).empty()
               ? types.lookup(node.input(input))
               : fallback;
  };
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    if (is_contained({"to", "dtype", "output_dtype"}, attribute.name()) &&
        attribute.i() != TensorProto::UNDEFINED)
      return attribute.i();
    if (attribute.has_t())
      return attribute.t().data_type();
    if (attribute.has_g())
      return TensorProto::UNDEFINED;
    if (StringRef(attribute.name()).starts_with("value_int"))
      return TensorProto::INT64;
  }
  if (!isStandard(node.domain()))
    return TensorProto::UNDEFINED;
  return StringSwitch<int64_t>(node.op_type())
      .Cases(
          {"ArgMax", "ArgMin", "NonMaxSuppression", "NonZero", "Shape", "Size"},
          TensorProto::INT64)
      .Cases({"MaxPool", "TopK", "Unique"},
             output == 0 ? typeOf(0) : int64_t{TensorProto::INT64})
      .Cases({"Equal", "Greater", "GreaterOrEqual", "IsInf", "IsNaN", "Less",
              "LessOrEqual"},
             TensorProto::BOOL)
      .Cases({"ConvInteger", "MatMulInteger", "Multinomial"},
             TensorProto::INT32)
      .Cases({"Constant", "ConstantOfShape", "RandomNormal", "RandomUniform"},
             TensorProto::FLOAT)
      .Cases({"CastLike", "DequantizeLinear", "Where"}, typeOf(1))
      .Cases({"OneHot", "QuantizeLinear"}, typeOf(2, TensorProto::UINT8))
      .Cases({"QLinearConv", "QLinearMatMul"}, typeOf(7))
      .Case("DynamicQuantizeLinear",
            output == 1 ? TensorProto::FLOAT : TensorProto::UINT8)
      .Case("Dropout", output == 0 ? typeOf(0) : int64_t{TensorProto::BOOL})
      .Default(typeOf(0));
}

/// The types of the named tensors, and of all that they are computed from.
static Types typesOf(const onnx::GraphProto &graph,
                     ArrayRef<std::string> names) {
  Types types;
  for (const TensorProto &tensor : graph.initializer())
    types[tensor.name()] = tensor.data_type();
  for (const auto *list :
       {&graph.input(), &graph.value_info(), &graph.output()})
    for (const onnx::ValueInfoProto &value : *list)
      if (int64_t type = value.type().tensor_type().elem_type())
        types[value.name()] = type;
  NodeOrder front(graph.node(), to_vector_of<StringRef>(names));
  for (const OrderedNode &step : front.steps)
    for (int output = 0; output < step.node->output_size(); ++output)
      types.try_emplace(step.node->output(output),
                        resultType(*step.node, output, types));
  return types;
}

/// Whether some node had that result, which it now leaves out.
static bool dropResult(onnx::GraphProto &graph, const std::string &name) {
  for (onnx::NodeProto &node : *graph.mutable_node())
    for (std::string &output : *node.mutable_output())
      if (!name.empty() && output == name) {
        output.clear();
        return true;
      }
  return false;
}

std::vector<std::string> cutFront(onnx::GraphProto &graph,
                                  ArrayRef<std::string> names) {
  std::vector<std::string> untyped;
  if (names.empty())
    return untyped;
  Types types = typesOf(graph, names);
  for (const std::string &name : names) {
    if (is_contained(namesOf(graph.input()), name))
      continue;
    if (!dropResult(graph, name))
      refuse("--inputs names '{0}', which no node of the model computes", name);
    onnx::ValueInfoProto &input = *graph.add_input();
    input.set_name(name);
    for (const auto *list : {&graph.value_info(), &graph.output()})
      for (const onnx::ValueInfoProto &value : *list)
        if (value.name() == name)
          input = value;
    if (input.type().has_sequence_type())
      continue;
    int64_t type = types.lookup(name);
    if (type == TensorProto::UNDEFINED) {
      type = TensorProto::FLOAT;
      untyped.push_back(name);
    }
    input.mutable_type()->mutable_tensor_type()->set_elem_type(
        static_cast<int32_t>(type));
  }
  return untyped;
}

} // namespace npu::frontend
