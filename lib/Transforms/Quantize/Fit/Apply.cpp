// Writes a fitted model into the IR.
#include "Fit/FittedModel.h"

#include "npu/Dialect/Npu/Layer.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// With a row for each term, if they have their own.
static Tensor scalesOf(const FittedModel::Constants &constants) {
  if (!constants.format.hasTermScales())
    return constants.scale;
  std::vector<float> scales;
  for (float ratio : constants.format.ratios)
    for (float scale : constants.scale.toFloats())
      scales.push_back(ratio * scale);
  return Tensor::fromFloats(
      {constants.format.terms(), constants.scale.shape[0]}, scales);
}

static void replaceByLookup(const Tabulated &table, const IRMapping &copies) {
  auto ops = llvm::map_to_vector(table.activation.ops, [&](Operation *op) {
    return copies.lookupOrDefault(op);
  });
  Operation *last = ops.back();
  // An activation before this one may have been replaced already.
  Value input = *llvm::find_if_not(ops.front()->getOperands(), isConstant);
  OpBuilder builder(last);
  auto lookup = Origin(last).create<LookupOp>(
      builder, last->getResult(0).getType(), input,
      FunctionAttr::get(last->getContext(), table.function));
  lookup->setDiscardableAttrs(last->getDiscardableAttrDictionary());
  last->replaceAllUsesWith(lookup);
  for (Operation *op : llvm::reverse(ops)) {
    llvm::SmallSetVector<Value, 3> operands(op->operand_begin(),
                                            op->operand_end());
    op->erase();
    for (Value operand : operands)
      if (isConstant(operand) && operand.use_empty())
        operand.getDefiningOp()->erase();
  }
}

void quantizer::apply(const FittedModel &fitted, func::FuncOp model,
                      const IRMapping &copies) {
  // In the model's order, since blobs are named in the order they are made.
  SmallVector<std::pair<Value, Format>> tensors;
  for (Value value : valuesIn(model.front()))
    if (auto found = fitted.assignment.tensors.find(value);
        found != fitted.assignment.tensors.end())
      tensors.emplace_back(copies.lookupOrDefault(value), found->second);

  DenseMap<const Tensor *, Value> made;
  for (const FittedModel::Constants &own : fitted.constants) {
    auto op = cast<ProductOpInterface>(
        copies.lookupOrDefault(ProductOpInterface(own.op).getOperation()));
    Value &value = made[own.weights.get()];
    if (!value)
      value = makeConstant(op, *own.weights);
    replaceConstant(weightsUse(op), value);
    replaceConstant(scaleUse(op), scalesOf(own));
    replaceConstant(biasUse(op), own.bias);
  }
  for (auto &[value, format] : tensors)
    if (isConstant(value))
      replaceConstant(*value.use_begin(), convert(tensorOf(value), format));
    else
      value.setType(tensorType(model.getContext(), shapeOf(value), format));
  for (const Tabulated &table :
       llvm::make_second_range(fitted.assignment.tables))
    replaceByLookup(table, copies);

  model = cast<func::FuncOp>(copies.lookupOrDefault(model.getOperation()));
  model.setType(FunctionType::get(model.getContext(),
                                  model.front().getArgumentTypes(),
                                  model.getResultTypes()));
}
