// Follows each quantized tensor to its readers.
#include "Onnx/QuantizedPairs.h"

#include "Onnx/Table.h"

using namespace llvm;

namespace npu::frontend {

namespace {
/// One input of a node.
struct Reading {
  const onnx::NodeProto *node;
  /// The operator's name, less the domain of ONNX Runtime's own.
  std::string type;
  /// Negative in a subgraph or a function, whose uses are not followed.
  int input;

  StringRef inputName(int index) const {
    return index < node->input_size() ? StringRef(node->input(index)) : "";
  }
  StringRef result() const { return node->output(0); }
  /// The other operand of a node that has two.
  StringRef other() const { return inputName(1 - input); }
};

class Readers {
public:
  Readers(const NodeOrder &order, const Functions &functions);

  /// The tensors from a static rounding to its readers, if they all dequantize.
  SmallVector<StringRef> staticPair(StringRef start) const;
  /// Whether a DynamicQuantizeLinear's three results are used only together, so
  /// that its input, 1 and 0 can stand for them.
  bool isDynamicPair(const onnx::NodeProto &node) const;

  /// The tensors that some product is computed from.
  StringSet<> beforeProducts;

private:
  ArrayRef<Reading> of(StringRef tensor) const;
  const Reading *only(StringRef tensor, StringRef type) const;
  StringRef factorAfter(const Reading &product) const;

  const NodeOrder &order;
  StringSet<> outputs;
  StringMap<SmallVector<Reading, 1>> readings;
  StringMap<const onnx::NodeProto *> multiplications;
};
} // namespace

static std::string shortName(const onnx::NodeProto &node) {
  std::string name = operatorName(node);
  StringRef rest = name;
  rest.consume_front("com.microsoft.");
  return rest.str();
}

/// Whether the operator's result is rounded with a scale that it is given.
static bool quantizes(StringRef type) {
  return type == "QuantizeLinear" || type == "QGemm" ||
         type.starts_with("QLinear");
}

/// The inputs of these operators come in threes: values, scale and zero point.
static bool dequantizes(const Reading &reading) {
  StringRef type = reading.type;
  int input = reading.input;
  if (type == "QLinearConcat")
    return input % 3 == 2;
  if (type == "QLinearWhere")
    return input == 1 || input == 4;
  if (is_contained(
          {"QGemm", "QLinearAdd", "QLinearConv", "QLinearMatMul", "QLinearMul"},
          type))
    return input == 0 || input == 3;
  return input == 0 &&
         (type == "DequantizeLinear" || type.starts_with("QLinear"));
}

/// Whether the result is some of the input's elements, whatever their scale.
static bool moves(const Reading &reading) {
  return reading.input == 0 && reading.node->output_size() == 1 &&
         is_contained({"DepthToSpace", "Flatten", "Gather", "Identity",
                       "MaxPool", "NhwcMaxPool", "Reshape", "Slice",
                       "SpaceToDepth", "Squeeze", "Transpose", "Unsqueeze"},
                      reading.type);
}

Readers::Readers(const NodeOrder &order, const Functions &functions)
    : order(order) {
  outputs.insert_range(order.outputs);
  for (const OrderedNode &step : llvm::reverse(order.steps)) {
    const onnx::NodeProto &node = *step.node;
    std::string type = shortName(node);
    if (functions.find(node) ||
        any_of(node.attribute(), std::mem_fn(&onnx::AttributeProto::has_g))) {
      for (StringRef name : step.reads)
        readings[name].push_back({&node, "", -1});
    } else {
      for (int input = 0; input < node.input_size(); ++input)
        readings[node.input(input)].push_back({&node, type, input});
      if (type == "Mul")
        multiplications[node.output(0)] = &node;
    }
    if (isProduct(operatorName(node)) ||
        any_of(node.output(),
               [&](StringRef name) { return beforeProducts.contains(name); }))
      beforeProducts.insert_range(step.reads);
  }
}

ArrayRef<Reading> Readers::of(StringRef tensor) const {
  auto found = readings.find(tensor);
  return found == readings.end() ? ArrayRef<Reading>() : found->second;
}

SmallVector<StringRef> Readers::staticPair(StringRef start) const {
  SmallVector<StringRef> tensors{start};
  for (size_t next = 0; next < tensors.size(); ++next) {
    if (outputs.contains(tensors[next]))
      return {};
    for (const Reading &reading : of(tensors[next]))
      if (moves(reading))
        tensors.push_back(reading.result());
      else if (!dequantizes(reading) && reading.type != "Shape")
        return {};
  }
  return tensors;
}

/// The tensor's one use, if that is by such an operator.
const Reading *Readers::only(StringRef tensor, StringRef type) const {
  ArrayRef<Reading> all = of(tensor);
  return all.size() == 1 && !outputs.contains(tensor) && all[0].type == type
             ? all.data()
             : nullptr;
}

/// What a product of integers is multiplied by, once it is cast to floats.
StringRef Readers::factorAfter(const Reading &product) const {
  const Reading *cast = only(product.result(), "Cast");
  auto isToFloat = [](const onnx::AttributeProto &attribute) {
    return attribute.name() == "to" &&
           attribute.i() == onnx::TensorProto::FLOAT;
  };
  const Reading *scaling = cast && any_of(cast->node->attribute(), isToFloat)
                               ? only(cast->result(), "Mul")
                               : nullptr;
  return scaling ? scaling->other() : "";
}

bool Readers::isDynamicPair(const onnx::NodeProto &node) const {
  if (node.output_size() != 3)
    return false;
  StringRef values = node.output(0), scale = node.output(1),
            zero = node.output(2);
  // The uses that do nothing but dequantize. There must be no others.
  StringMap<int64_t> uses{{values, 0}, {scale, 0}, {zero, 0}};
  for (const Reading &reading : of(values)) {
    int input = reading.input;
    StringRef type = reading.type, factor, offset;
    auto takes = [&](int scaleInput, int zeroInput) {
      factor = reading.inputName(scaleInput);
      offset = reading.inputName(zeroInput);
    };
    if (type == "DequantizeLinear" && input == 0) {
      takes(1, 2);
    } else if (type == "QAttention" && input == 0) {
      takes(3, 6);
    } else if (type == "MatMulIntegerToFloat" && input < 2) {
      takes(input + 2, input + 4);
    } else if ((type == "MatMulInteger" || type == "ConvInteger") &&
               input < 2) {
      factor = factorAfter(reading);
      offset = reading.inputName(input + 2);
    }
    // The factor may be the product of this scale and the weights'.
    const onnx::NodeProto *both = multiplications.lookup(factor);
    bool hasScale = both ? is_contained(both->input(), scale) : factor == scale;
    if (factor.empty() || !hasScale || offset.empty() || offset != zero)
      return false;
    if (both && !uses.contains(factor))
      ++uses[scale];
    for (StringRef name : {values, factor, zero})
      ++uses[name];
  }
  return all_of(uses, [&](const auto &entry) {
    return entry.second == order.uses.lookup(entry.first());
  });
}

QuantizedPairs::QuantizedPairs(const NodeOrder &order,
                               const Functions &functions) {
  std::optional<Readers> readers;
  for (const OrderedNode &step : order.steps) {
    std::string type = shortName(*step.node);
    bool isDynamic = type == "DynamicQuantizeLinear";
    if (!isDynamic && !quantizes(type))
      continue;
    if (!readers)
      readers.emplace(order, functions);
    StringRef start = step.node->output(0);
    if (!readers->beforeProducts.contains(start))
      continue;
    if (!isDynamic)
      for (StringRef tensor : readers->staticPair(start))
        starts[tensor] = start;
    else if (readers->isDynamicPair(*step.node))
      starts[start] = start;
  }
}

} // namespace npu::frontend
