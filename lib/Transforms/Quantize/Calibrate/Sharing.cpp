// Each compilation has its own MLIR context, so the attributes pass as text.
#include "Calibrate/Sharing.h"

#include "Common/Attributes.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// All that a calibration depends on, besides the source model and the data.
static std::string keyOf(const QuantizeContext &context) {
  const QuantizeOptions &options = context.options;
  std::string key;
  llvm::raw_string_ostream os(key);
  os << llvm::formatv("{0} {1} {2:e17} {3:e17} {4}", context.target.vectorLanes,
                      context.target.stages, options.minDb.value_or(NAN),
                      options.minAgreement.value_or(NAN),
                      options.rounding.has_value());
  // Narrower accumulators split other sums.
  for (Operation &op : context.body().without_terminator())
    os << ' ' << op.getName() << op.getResult(0).getType();
  return key;
}

void quantizer::shareCalibration(const QuantizeContext &context) {
  if (!context.options.calibrations)
    return;
  std::vector<std::string> texts;
  auto keep = [&](ArrayRef<NamedAttribute> attributes) {
    llvm::raw_string_ostream(texts.emplace_back())
        << DictionaryAttr::get(context.model->getContext(),
                               llvm::filter_to_vector(attributes, isCalibAttr));
  };
  func::FuncOp model = context.model;
  for (unsigned index = 0; index < model.getNumArguments(); ++index)
    keep(function_interface_impl::getArgAttrs(model, index));
  model->walk([&](Operation *op) { keep(op->getAttrs()); });
  context.options.calibrations->emplace(keyOf(context), std::move(texts));
}

bool quantizer::restoreCalibration(const QuantizeContext &context) {
  if (!context.options.calibrations)
    return false;
  auto found = context.options.calibrations->find(keyOf(context));
  if (found == context.options.calibrations->end())
    return false;
  func::FuncOp model = context.model;
  auto next = [&, texts = ArrayRef(found->second)]() mutable {
    return cast<DictionaryAttr>(
        parseAttribute(texts.consume_front(), model.getContext()));
  };
  for (unsigned index = 0; index < model.getNumArguments(); ++index)
    for (NamedAttribute attribute : next())
      model.setArgAttr(index, attribute.getName(), attribute.getValue());
  model->walk([&](Operation *op) {
    for (NamedAttribute attribute : next())
      op->setDiscardableAttr(attribute.getName(), attribute.getValue());
  });
  return true;
}
