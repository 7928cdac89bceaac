// Makes the results of source layers outputs of the model.
#include "npu/Dialect/Npu/Model.h"
#include "npu/Transforms/Dump.h"

#include "llvm/ADT/MapVector.h"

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

static LogicalResult addOutput(func::FuncOp model, StringRef name,
                               Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  Port port = {
      name.str(),
      type.getElementType().isInteger() ? HostType::Int32 : HostType::Float32,
      Shape(type.getShape()), llvm::to_vector<4>(llvm::seq(type.getRank()))};
  MLIRContext *context = model.getContext();
  NamedAttribute attribute(portAttrName, PortAttr::get(context, port));
  unsigned index = model.getNumResults();
  model.front().getTerminator()->insertOperands(index, value);
  return model.insertResult(index, type,
                            DictionaryAttr::get(context, attribute));
}

namespace {
struct DumpLayers : npu::impl::DumpLayersBase<DumpLayers> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model) || failed(addOutputs(*model)))
      signalPassFailure();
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
    std::vector<Port> outputs = getOutputPorts(model);
    for (auto [name, value] : results) {
      bool isWanted =
          llvm::is_contained(layers, "all") || llvm::is_contained(layers, name);
      bool isTaken = llvm::any_of(
          outputs, [&](const Port &port) { return port.name == name; });
      if (isWanted && !isTaken && failed(addOutput(model, name, value)))
        return failure();
    }
    return success();
  }
};
} // namespace
