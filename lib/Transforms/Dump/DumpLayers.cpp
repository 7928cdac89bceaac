// Makes the results of source layers outputs of the model.
#include "npu/Dialect/Npu/Channels.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Numerics/Permutation.h"
#include "npu/Transforms/Dump.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace npu {
#define GEN_PASS_DEF_DUMPLAYERS
#include "npu/Passes/Dump.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;

/// The last value that each layer computes, in the order of the layers.
static llvm::MapVector<StringRef, Value> findResults(func::FuncOp model) {
  llvm::MapVector<StringRef, Value> results;
  for (Operation &op : model.front().without_terminator())
    if (!isa<ConstantOp>(op))
      results[layerName(&op)] = op.getResult(0);
  return results;
}

/// Looks past the conversions that the quantizer added afterwards.
template <typename Attr>
static Attr channelAttr(Value value, StringRef name) {
  while (Operation *op = value.getDefiningOp()) {
    if (auto attribute = op->getAttrOfType<Attr>(name))
      return attribute;
    auto copy = dyn_cast<ElementwiseOp>(op);
    if (!copy || copy.getKind() != VectorOp::Copy || copy.getBounds())
      break;
    value = copy.getInputs().front();
  }
  return {};
}

/// Undoes what the quantizer did to a tensor's channels.
static Value withSourceChannels(OpBuilder &builder, Value value) {
  auto order = channelAttr<DenseI64ArrayAttr>(value, channelOrderAttrName);
  auto gains = channelAttr<DenseF32ArrayAttr>(value, channelGainsAttrName);
  auto storedAs =
      value.getDefiningOp()->getAttrOfType<DenseF32ArrayAttr>(storedAsAttrName);
  if (!order && !gains && !storedAs)
    return value;
  Origin origin(value);
  auto type = RankedTensorType::get(shapeOf(value), builder.getF32Type());
  auto number = [&](float own) -> Value {
    return origin.create<ConstantOp>(
        builder, Tensor::fromFloats(Shape(type.getRank(), 1), own));
  };
  SmallVector<Value> operands = {value};
  if (storedAs)
    operands.append(
        {number(1 / storedAs[0]), number(-storedAs[1] / storedAs[0])});
  value = origin.create<ElementwiseOp>(
      builder, type, storedAs ? VectorOp::MulAdd : VectorOp::Copy, operands,
      nullptr);
  if (order) {
    int64_t channels = type.getShape().back();
    auto columns = type.clone({type.getNumElements() / channels, channels, 1});
    Shape places = inverted(order);
    Value indices = origin.create<ConstantOp>(
        builder, Tensor{{std::ssize(places)},
                        Format::int32(),
                        {places.begin(), places.end()}});
    value = origin.create<ReshapeOp>(builder, columns, value);
    value = origin.create<GatherOp>(builder, columns, value, indices);
    value = origin.create<ReshapeOp>(builder, type, value);
  }
  if (gains) {
    Shape shape(type.getRank(), 1);
    if (!shape.empty())
      shape.back() = gains.size();
    Value divisor =
        origin.create<ConstantOp>(builder, Tensor::fromFloats(shape, gains));
    value = origin.create<ElementwiseOp>(builder, type, VectorOp::Div,
                                         ValueRange{value, divisor}, nullptr);
  }
  return value;
}

/// An output becomes a member of an archive, where `..` would lead out of the
/// folder that it is unpacked in.
static std::string outputName(StringRef layer, llvm::StringSet<> &taken) {
  if (!layer.contains(".."))
    return layer.str();
  std::string name = llvm::join(llvm::split(layer, ".."), "__");
  while (!taken.insert(name).second)
    name += '_';
  return name;
}

static NewResult asOutput(func::FuncOp model, StringRef name, Value value) {
  OpBuilder builder(model.front().getTerminator());
  value = withSourceChannels(builder, value);
  return {value,
          {portAttrName, PortAttr::get(model.getContext(),
                                       plainPort(name, value.getType()))}};
}

namespace {
struct DumpLayers : npu::impl::DumpLayersBase<DumpLayers> {
  using Base::Base;

  void runOnOperation() override {
    if (layers.empty())
      return;
    for (ModuleOp entry : entriesOf(getOperation()))
      if (FailureOr<func::FuncOp> model = getModel(entry);
          failed(model) || failed(addOutputs(*model)))
        return signalPassFailure();
  }

  LogicalResult addOutputs(func::FuncOp model) {
    auto results = findResults(model);
    for (StringRef name : layers)
      if (name != "all" && !results.contains(name))
        return getOperation().emitError()
               << "--dump-layer: no layer is called '" << name
               << "'; --print-layers lists them. A node that was merged into "
                  "an earlier one, as an activation is, goes by that one's "
                  "name";
    llvm::StringSet<> ports;
    for (const Port &port : getOutputPorts(model))
      ports.insert(port.name);
    llvm::StringSet<> taken = ports;
    taken.insert_range(results.keys());
    SmallVector<NewResult> outputs;
    for (auto [name, value] : results) {
      bool isWanted =
          llvm::is_contained(layers, "all") || llvm::is_contained(layers, name);
      if (isWanted && !ports.contains(name))
        outputs.push_back(asOutput(model, outputName(name, taken), value));
    }
    appendResults(model, outputs);
    return success();
  }
};
} // namespace
