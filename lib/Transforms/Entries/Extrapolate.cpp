// An importer drops the transposes, reductions and broadcasts of an axis of
// size 1, so that graph is like no other. This makes one that is.
#include "Graph.h"

#include "npu/Numerics/Strides.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::entries;

namespace {
/// Goes from a figure of one graph, past that of another, to the third's.
struct Line {
  /// 0 at the first graph, and 1 at the second.
  double share;

  int64_t operator()(int64_t a, int64_t b) const {
    return a + std::llround(share * static_cast<double>(b - a));
  }
  Shape operator()(ArrayRef<int64_t> a, ArrayRef<int64_t> b) const {
    Shape result(a);
    for (auto [own, other] : llvm::zip(result, b))
      own = (*this)(own, other);
    return result;
  }
  /// A mean multiplies by one over its count.
  float operator()(float a, float b) const {
    if (std::min(a, b) > 0 && std::max(a, b) < 1)
      return 1 / static_cast<float>(
                     (*this)(int64_t{std::lround(1 / a)}, std::lround(1 / b)));
    return static_cast<float>(std::lerp(a, b, share));
  }
  Shape ofSizes(ArrayRef<int64_t> a, ArrayRef<int64_t> b) const {
    Shape shape = (*this)(a, b);
    for (int64_t &size : shape)
      size = std::max<int64_t>(size, 1);
    return shape;
  }

  Attribute operator()(Attribute a, Attribute b) const {
    if (auto list = dyn_cast<DenseI64ArrayAttr>(a))
      return DenseI64ArrayAttr::get(
          a.getContext(),
          (*this)(list.asArrayRef(), cast<DenseI64ArrayAttr>(b).asArrayRef()));
    if (auto count = dyn_cast<IntegerAttr>(a))
      return IntegerAttr::get(
          count.getType(),
          std::max<int64_t>(
              (*this)(count.getInt(), cast<IntegerAttr>(b).getInt()), 0));
    if (auto number = dyn_cast<FloatAttr>(a))
      return FloatAttr::get(
          number.getType(),
          (*this)(number.getValue().convertToFloat(),
                  cast<FloatAttr>(b).getValue().convertToFloat()));
    return a;
  }

  Tensor operator()(const Tensor &a, const Tensor &b) const {
    Shape shape = ofSizes(a.shape, b.shape);
    if (llvm::all_equal(a.words) && llvm::all_equal(b.words)) {
      Word word = a.words[0], other = b.words[0];
      if (word != other)
        word =
            a.format.kind == FormatKind::Int32
                ? static_cast<Word>((*this)(int64_t{static_cast<int32_t>(word)},
                                            static_cast<int32_t>(other)))
                : llvm::bit_cast<Word>((*this)(llvm::bit_cast<float>(word),
                                               llvm::bit_cast<float>(other)));
      return {shape, a.format, std::vector<Word>(elementCount(shape), word)};
    }
    const Tensor &larger = a.words.size() > b.words.size() ? a : b;
    if (!llvm::equal(shape, larger.shape, std::less_equal()))
      return larger;
    return {shape, a.format,
            readBox(larger.words.data(), shape, stridesOf(larger.shape))};
  }

  PortAttr operator()(Port a, const Port &b, MLIRContext *context) const {
    a.shape = ofSizes(a.shape, b.shape);
    return PortAttr::get(context, a);
  }
};
} // namespace

OwningOpRef<ModuleOp> npu::extrapolate(SizedGraph a, SizedGraph b,
                                       int64_t size) {
  Line line{static_cast<double>(size - a.size) /
            static_cast<double>(b.size - a.size)};
  OwningOpRef<ModuleOp> result = a.module.clone();
  func::FuncOp model = functionOf(*result), twin = functionOf(b.module);
  auto resize = [&](ValueRange values, ValueRange others) {
    for (auto [own, other] : llvm::zip(values, others))
      setShape(own, line.ofSizes(shapeOf(own), shapeOf(other)));
  };
  resize(model.getArguments(), twin.getArguments());
  for (auto [own, other] : llvm::zip(stepsOf(*result), stepsOf(b.module))) {
    resize(own->getResults(), other->getResults());
    for (StringAttr name : own->getName().getAttributeNames())
      if (own->getAttr(name) != other->getAttr(name))
        own->setAttr(name, line(own->getAttr(name), other->getAttr(name)));
    for (auto [use, value] :
         llvm::zip(own->getOpOperands(), other->getOperands()))
      if (ConstantOp constant = constantOf(use.get());
          constant && constant.getValue() != constantOf(value).getValue())
        setConstant(use,
                    line(constant.getTensor(), constantOf(value).getTensor()));
  }
  MLIRContext *context = model.getContext();
  for (auto [n, own, other] :
       llvm::enumerate(getInputPorts(model), getInputPorts(twin)))
    model.setArgAttr(n, portAttrName, line(own, other, context));
  for (auto [n, own, other] :
       llvm::enumerate(getOutputPorts(model), getOutputPorts(twin)))
    model.setResultAttr(n, portAttrName, line(own, other, context));
  eraseUnusedConstants(model);
  updateType(model);
  return result;
}
