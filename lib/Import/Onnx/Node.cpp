// Checked access to a node's inputs and attributes.
#include "Onnx/Node.h"

#include "Onnx/Scope.h"
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

using onnx::AttributeProto;

namespace npu::frontend {

static int64_t saturated(double value) {
  return static_cast<int32_t>(toWord(value, int32));
}

Node::Node(const onnx::NodeProto &proto, Scope &scope)
    : proto(proto), scope(scope), wasRead(proto.input_size(), false) {
  for (const std::string &name : proto.input())
    inputs.push_back(scope.lookUp(name));
  while (!inputs.empty() && !inputs.back())
    inputs.pop_back();
  for (const AttributeProto &attribute : proto.attribute())
    if (const AttributeProto *value = scope.resolve(attribute))
      attributes.push_back({attribute.name(), value});
}

GraphBuilder &Node::graph() const { return scope.state.model.graph(); }
int64_t Node::opset() const { return scope.opset(); }
bool Node::padsCaches() const { return scope.state.options.padsCaches; }
size_t Node::outputCount() const { return proto.output_size(); }

bool Node::wants(size_t output) const {
  return output < outputCount() && !proto.output(output).empty();
}

bool Node::has(size_t input) const {
  return input < inputs.size() && inputs[input];
}

Expr Node::tensorOrSequence(size_t input) {
  if (!has(input))
    refuse("input {0} is missing", input);
  wasRead[input] = true;
  return inputs[input];
}

Expr Node::operator[](size_t input) {
  Expr value = tensorOrSequence(input);
  if (value.isSequence())
    refuse("expected a tensor as input {0}, got a sequence", input);
  return value;
}

ArrayRef<Expr> Node::sequence(size_t input) {
  if (!tensorOrSequence(input).isSequence())
    refuse("expected a sequence as input {0}, got a tensor", input);
  return inputs[input].items();
}

void Node::setInput(size_t input, Expr value) {
  inputs.resize(std::max(inputs.size(), input + 1));
  wasRead.resize(std::max(wasRead.size(), input + 1));
  inputs[input] = std::move(value);
  wasRead[input] = true;
}

Expr Node::optional(size_t input) {
  return has(input) ? (*this)[input] : Expr();
}

Exprs Node::inputsFrom(size_t first) {
  Exprs rest;
  for (size_t input = first; input < inputs.size(); ++input)
    rest.push_back((*this)[input]);
  return rest;
}

Expr Node::constant(size_t input) {
  Expr tensor = (*this)[input];
  if (!tensor.isConstant())
    throw NeedsConstant{tensor.source(), proto.input(input)};
  return tensor;
}

std::vector<double> Node::floats(size_t input) {
  // No list has more than two values for each axis, or one for each output.
  int64_t most = std::max<int64_t>(2 * limits::rank, proto.output_size());
  Expr list = constant(input);
  if (list.count() > most)
    refuse("expected at most {0} values in input {1}, got {2}", most, input,
           list.count());
  return list.values();
}

double Node::scalar(size_t input) {
  std::vector<double> values = floats(input);
  if (values.size() != 1)
    refuse("expected one value in input {0}, got {1}", input, values.size());
  return values[0];
}

int64_t Node::integer(size_t input) { return saturated(scalar(input)); }

Shape Node::ints(size_t input) {
  return llvm::map_to_vector<4>(floats(input), saturated);
}

bool Node::hasAttribute(StringRef name) const {
  return llvm::any_of(attributes,
                      [&](const Attribute &one) { return one.name == name; });
}

const AttributeProto *Node::read(StringRef name, int type, bool required) {
  for (Attribute &attribute : attributes) {
    if (attribute.name != name)
      continue;
    if (attribute.proto->type() != type)
      refuse("the attribute '{0}' should be of type {1}, and is {2}", name,
             AttributeProto::AttributeType_Name(type),
             AttributeProto::AttributeType_Name(attribute.proto->type()));
    attribute.wasRead = true;
    return attribute.proto;
  }
  if (required)
    refuse("the attribute '{0}' is missing", name);
  return nullptr;
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> fallback) {
  const AttributeProto *value = read(name, AttributeProto::INT, !fallback);
  return value ? saturated(value->i()) : *fallback;
}

bool Node::getFlag(StringRef name, bool fallback) {
  return getInt(name, fallback ? 1 : 0) != 0;
}

double Node::getFloat(StringRef name, std::optional<double> fallback) {
  const AttributeProto *value = read(name, AttributeProto::FLOAT, !fallback);
  return value ? value->f() : *fallback;
}

std::string Node::getString(StringRef name) {
  return read(name, AttributeProto::STRING, true)->s();
}

Shape Node::getInts(StringRef name, ArrayRef<int64_t> fallback) {
  const AttributeProto *value = read(name, AttributeProto::INTS, false);
  return value && !value->ints().empty()
             ? llvm::map_to_vector<4>(value->ints(), saturated)
             : Shape(fallback);
}

std::vector<double> Node::getFloats(StringRef name) {
  const AttributeProto *value = read(name, AttributeProto::FLOATS, false);
  if (!value)
    return {};
  return {value->floats().begin(), value->floats().end()};
}

Expr Node::getFloatTensor(StringRef name) {
  std::vector<double> values = getFloats(name);
  return graph().tabulate(std::ssize(values), float32,
                          [&](int64_t index) { return values[index]; });
}

SmallVector<std::string> Node::getStrings(StringRef name) {
  const AttributeProto *value = read(name, AttributeProto::STRINGS, false);
  if (!value)
    return {};
  return {value->strings().begin(), value->strings().end()};
}

Expr Node::getTensor(StringRef name) {
  return scope.read(read(name, AttributeProto::TENSOR, true)->t());
}

size_t Node::choose(StringRef name, ArrayRef<const char *> choices) {
  std::string value = getString(name);
  const auto *found = llvm::find(choices, value);
  if (found == choices.end())
    refuse("the attribute '{0}' is '{1}'; expected one of {2}", name, value,
           llvm::make_range(choices.begin(), choices.end()));
  return found - choices.begin();
}

std::optional<Shape> Node::attributeOrInput(StringRef name, size_t input) {
  if (hasAttribute(name))
    return getInts(name);
  return has(input) ? std::optional(ints(input)) : std::nullopt;
}

Shape Node::requiredList(StringRef name, size_t input) {
  std::optional<Shape> values = attributeOrInput(name, input);
  if (!values)
    refuse("'{0}' is missing", name);
  return *values;
}

void Node::ignore(std::initializer_list<StringRef> names) {
  for (Attribute &attribute : attributes)
    attribute.wasRead |= llvm::is_contained(names, attribute.name);
}

void Node::requireInt(StringRef name, int64_t value) {
  if (int64_t given = getInt(name, value); given != value)
    refuse("the attribute '{0}' is {1}; only {2} is supported", name, given,
           value);
}

Exprs Node::call(StringRef type, ArrayRef<Expr> arguments,
                 ArrayRef<FloatAttribute> floats) {
  onnx::NodeProto part;
  for (auto [name, value] : floats) {
    AttributeProto *attribute = part.add_attribute();
    attribute->set_name(name.str());
    attribute->set_type(AttributeProto::FLOAT);
    attribute->set_f(static_cast<float>(value));
  }
  Node node(part, scope);
  for (auto [input, argument] : llvm::enumerate(arguments))
    node.setInput(input, argument);
  Exprs results = importAs(type, node);
  node.checkAllRead();
  return results;
}

Expr Node::randomInput(Distribution distribution, ArrayRef<int64_t> shape) {
  return scope.state.model.addRandomInput(
      distribution, graph().getOrigin().layer.getValue(), shape);
}

bool Node::mayDropRounding() const {
  return wants(0) && scope.pairs.startsAt(proto.output(0));
}

void Node::dropRounding(Steps steps) {
  scope.pairs.drop(proto.output(0), std::move(steps));
  ++scope.state.droppedRoundings;
}

bool Node::dropsInnerRounding() {
  if (scope.state.options.keepsRounding)
    return false;
  ++scope.state.droppedRoundings;
  return true;
}

const Steps *Node::droppedSteps(size_t input) const {
  return has(input) ? scope.pairs.droppedSteps(proto.input(input)) : nullptr;
}

Exprs Node::run(StringRef name, ArrayRef<Expr> arguments) {
  return scope.runSubgraph(read(name, AttributeProto::GRAPH, true)->g(),
                           arguments);
}

void Node::checkAllRead() const {
  for (const Attribute &attribute : attributes)
    if (!attribute.wasRead)
      refuse("the attribute '{0}' is not supported", attribute.name);
  for (size_t input = 0; input < inputs.size(); ++input)
    if (has(input) && !wasRead[input])
      refuse("input {0}, '{1}', is not supported", input, proto.input(input));
}

} // namespace npu::frontend
