// An ONNX node as its operator's handler sees it.
#pragma once

#include "Builder/Builder.h"
#include "npu/Machine/RandomInput.h"

namespace onnx {
class AttributeProto;
class NodeProto;
} // namespace onnx

namespace npu::frontend {

class Scope;
using Exprs = SmallVector<Expr, 2>;

/// What a tensor was to be rounded to, where that rounding is dropped.
struct Steps {
  Expr scale, zero;
  Scalar type;
};

/// It records what is read. An attribute or input that the handler did not ask
/// for might have changed the result, so the node is then refused. Integers
/// saturate at 32 bits, so that arithmetic on them does not overflow.
class Node {
public:
  Node(const onnx::NodeProto &proto, Scope &scope);

  GraphBuilder &graph() const;
  int64_t opset() const;
  /// See OnnxOptions.
  bool padsCaches() const;
  size_t inputCount() const { return inputs.size(); }
  size_t outputCount() const;
  bool wants(size_t output) const;

  bool has(size_t input) const;
  Expr operator[](size_t input);
  /// Null if it was left out.
  Expr optional(size_t input);
  Exprs inputsFrom(size_t first);
  /// The methods above refuse a sequence. This one takes either.
  Expr tensorOrSequence(size_t input);
  ArrayRef<Expr> sequence(size_t input);
  /// Gives an input another value, for a handler that is called next.
  void setInput(size_t input, Expr value);
  /// An input that decides a shape or a branch. If it depends on an input of
  /// the model, that input is frozen. The next four methods do the same.
  Expr constant(size_t input);
  std::vector<double> floats(size_t input);
  double scalar(size_t input);
  int64_t integer(size_t input);
  Shape ints(size_t input);

  bool hasAttribute(StringRef name) const;
  int64_t getInt(StringRef name, std::optional<int64_t> fallback = {});
  bool getFlag(StringRef name, bool fallback = false);
  double getFloat(StringRef name, std::optional<double> fallback = {});
  std::string getString(StringRef name);
  /// An empty list means the fallback too.
  Shape getInts(StringRef name, ArrayRef<int64_t> fallback = {});
  std::vector<double> getFloats(StringRef name);
  /// The same list as a vector of float32.
  Expr getFloatTensor(StringRef name);
  SmallVector<std::string> getStrings(StringRef name);
  Expr getTensor(StringRef name);
  /// A string that is one of an enumeration's names. If it is absent or
  /// empty, the fallback, which by default is the first.
  template <NamedEnum E>
  E getEnum(StringRef name, E fallback = {}) {
    return hasAttribute(name) && !getString(name).empty()
               ? E(choose(name, enumNames(E{})))
               : fallback;
  }
  /// A list that is an attribute in older opsets and an input in newer ones.
  std::optional<Shape> attributeOrInput(StringRef name, size_t input);
  /// The same, and it is refused if absent.
  Shape requiredList(StringRef name, size_t input);
  /// For attributes that cannot change the result here.
  void ignore(std::initializer_list<StringRef> names);
  /// For an attribute whose other values are not supported.
  void requireInt(StringRef name, int64_t value);

  using FloatAttribute = std::pair<StringRef, double>;
  /// The results of another operator of the table, as a part of this one.
  Exprs call(StringRef type, ArrayRef<Expr> arguments,
             ArrayRef<FloatAttribute> floats = {});
  Expr randomInput(Distribution distribution, ArrayRef<int64_t> shape);

  /// Whether the first result may stay unrounded: see QuantizedPairs.
  bool mayDropRounding() const;
  /// Says that the first result is unrounded.
  void dropRounding(Steps steps);
  /// For an operator that rounds its own input for a product. If this is true,
  /// it must not.
  bool dropsInnerRounding();
  /// Null unless the input is an unrounded result, or moved from one.
  const Steps *droppedSteps(size_t input) const;

  /// Imports a graph attribute, once more at each call.
  Exprs run(StringRef name, ArrayRef<Expr> arguments);

  void checkAllRead() const;

private:
  struct Attribute {
    StringRef name;
    const onnx::AttributeProto *proto;
    bool wasRead = false;
  };

  /// Null if it is absent and not required.
  const onnx::AttributeProto *read(StringRef name, int type, bool required);
  size_t choose(StringRef name, ArrayRef<const char *> choices);

  const onnx::NodeProto &proto;
  Scope &scope;
  Exprs inputs;
  SmallVector<bool> wasRead;
  SmallVector<Attribute> attributes;
};

} // namespace npu::frontend
