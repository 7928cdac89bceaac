#include "Common/Attributes.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static func::FuncOp modelOf(BlockArgument argument) {
  return cast<func::FuncOp>(argument.getOwner()->getParentOp());
}

Attribute quantizer::getValueAttr(Value value, StringRef name) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return modelOf(argument).getArgAttr(argument.getArgNumber(), name);
  return value.getDefiningOp()->getDiscardableAttr(name);
}

void quantizer::setValueAttr(Value value, StringRef name, Attribute attribute) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    modelOf(argument).setArgAttr(argument.getArgNumber(), name, attribute);
  else
    value.getDefiningOp()->setDiscardableAttr(name, attribute);
}

bool quantizer::isCalibAttr(NamedAttribute attribute) {
  return isa_and_present<calib::CalibDialect>(attribute.getNameDialect());
}

void quantizer::removeCalibAttrs(func::FuncOp model) {
  auto others = [](auto attributes) {
    return llvm::filter_to_vector(attributes, std::not_fn(isCalibAttr));
  };
  model->walk([&](Operation *op) {
    op->setDiscardableAttrs(
        others(op->getDiscardableAttrDictionary().getValue()));
  });
  for (unsigned index = 0; index < model.getNumArguments(); ++index)
    if (DictionaryAttr attributes = model.getArgAttrDict(index))
      model.setArgAttrs(index, others(attributes.getValue()));
}

LogicalResult quantizer::reportMissing(const QuantizeContext &context,
                                       StringRef earlierPass) {
  return emitError(context.location())
         << "expected the attributes that --" << earlierPass
         << " gives this model and its samples; run that pass first";
}
