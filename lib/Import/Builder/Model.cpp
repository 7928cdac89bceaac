// Builds the model's function and its signature.
#include "Builder/Model.h"

#include "npu/Dialect/Npu/Model.h"

using namespace mlir;

namespace npu::frontend {

static func::FuncOp addFunction(ModuleOp module) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  return func::FuncOp::create(builder, module.getLoc(), "main",
                              builder.getFunctionType({}, {}));
}

ModelBuilder::ModelBuilder(MLIRContext *context)
    : module(ModuleOp::create(UnknownLoc::get(context))),
      function(addFunction(*module)),
      body(*function.addEntryBlock(), function.getLoc()) {}

HostType hostTypeOf(Scalar type, StringRef port) {
  if (std::optional<HostType> host = parseEnum<HostType>(type.str()))
    return *host;
  refuse("'{0}' is of {1}, which inputs and outputs cannot be", port,
         type.str());
}

Expr ModelBuilder::addInput(StringRef name, Scalar type,
                            ArrayRef<int64_t> shape) {
  checkRank(std::ssize(shape));
  if (checkedCount(shape) == 0)
    return body.full(shape, 0, type);
  inputs.push_back({name.str(), hostTypeOf(type, name), Shape(shape),
                    identityOrder(shape.size())});
  MLIRContext *context = function.getContext();
  return body
      .wrap(function.front().addArgument(
                tensorType(context, shape, type.format()),
                NameLoc::get(StringAttr::get(context, name))),
            type)
      .within(type.range());
}

Expr ModelBuilder::addRandomInput(Distribution distribution, StringRef layer,
                                  ArrayRef<int64_t> shape) {
  if (std::ssize(randomNames) == limits::randomInputs)
    refuse("the model is past the limit of {0} random inputs",
           limits::randomInputs);
  // A layer in a loop draws again at each trip.
  std::string first = randomInputName(distribution, layer), name = first;
  for (int64_t draw = 1; !randomNames.insert(name).second; ++draw)
    name = first + "." + std::to_string(draw);
  return addInput(name, float32, shape);
}

void ModelBuilder::addOutput(StringRef name, const Expr &tensor) {
  if (tensor.isSequence())
    refuse("the output '{0}' is a sequence; name tensors with --outputs", name);
  if (tensor.count() == 0)
    refuse("the output '{0}' is empty, with the shape {1}; leave it out with "
           "--outputs",
           name, str(tensor.shape()));
  if (tensor.isConstant())
    body.startLayer(name);
  else
    body.setOrigin(tensor.source());
  Shape order = tensor.order();
  outputs.push_back(
      {name.str(), hostTypeOf(tensor.type(), name), tensor.shape(), order});
  results.push_back(body.valueOf(tensor.transpose(order)));
}

std::vector<Port> ModelBuilder::inputsOf(Value value) {
  llvm::DenseSet<Value> needed{value};
  for (Operation &op : llvm::reverse(function.front()))
    if (needed.contains(op.getResult(0)))
      needed.insert_range(op.getOperands());
  std::vector<Port> ports;
  for (auto [port, argument] : llvm::zip(inputs, function.getArguments()))
    if (needed.contains(argument))
      ports.push_back(port);
  return ports;
}

OwningOpRef<ModuleOp> ModelBuilder::finish() {
  MLIRContext *context = function.getContext();
  body.setOrigin(Origin(function.getLoc()));
  body.finish(results);
  function.setType(FunctionType::get(context,
                                     function.front().getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  auto attributesOf = [&](ArrayRef<Port> ports) {
    return llvm::map_to_vector(ports, [&](const Port &port) {
      return DictionaryAttr::get(
          context, NamedAttribute(portAttrName, PortAttr::get(context, port)));
    });
  };
  function.setAllArgAttrs(attributesOf(inputs));
  function.setAllResultAttrs(attributesOf(outputs));
  if (body.hasFreeSizes)
    module.get()->setAttr(entriesAttrName, ArrayAttr::get(context, {}));
  if (body.narrowsFloat64())
    module.get()->setAttr(float64AttrName, UnitAttr::get(context));
  return std::move(module);
}

} // namespace npu::frontend
