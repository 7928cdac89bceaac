// Writes a fitted model into the IR.
#include "Fit/FittedModel.h"

#include "Fit/Rescale.h"
#include "npu/Dialect/Npu/Channels.h"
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

/// Gives the look-up.
static Value replaceByLookup(const Tabulated &table, const IRMapping &copies) {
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
  return lookup;
}

void quantizer::apply(const FittedModel &fitted, func::FuncOp model,
                      const Target &target, const IRMapping &copies) {
  const FormatAssignment &assignment = fitted.assignment;
  // In the model's order, since blobs are named in the order they are made.
  struct Stored {
    Value value;
    Format format;
    std::optional<Rescaling> rescaling = {};
    /// Whether its elements come rescaled already.
    bool isPassedOn = false;
  };
  llvm::MapVector<Value, Stored> tensors;
  for (Value value : valuesIn(model.front())) {
    if (!assignment.formats.contains(value))
      continue;
    Stored &stored = tensors[value] = {copies.lookupOrDefault(value),
                                       assignment.formatOf(value)};
    if (assignment.rescalings.contains(value))
      stored.rescaling = assignment.rescalings.at(value);
    Operation *op = value.getDefiningOp();
    stored.isPassedOn = passesElementsOn(op) &&
                        assignment.rescalings.contains(op->getOperand(0));
  }
  SmallVector<std::pair<Operation *, Rescaling>> readers;
  for (auto op : model.front().getOps<ProductOpInterface>())
    for (Value operand : {op.getInput(), op.getWeights()})
      if (auto found = assignment.rescalings.find(operand);
          found != assignment.rescalings.end())
        readers.emplace_back(copies.lookupOrDefault(op.getOperation()),
                             found->second);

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
  for (auto [op, rescaling] : readers)
    undoRescaling(cast<ProductOpInterface>(op), rescaling);
  for (const Tabulated &table : llvm::make_second_range(assignment.tables)) {
    SmallVector<Value> results;
    for (Operation *op : table.activation.ops)
      results.push_back(op->getResult(0));
    Value lookup = replaceByLookup(table, copies);
    for (Value result : results)
      if (auto *found = tensors.find(result); found != tensors.end())
        found->second.value = result == results.back() ? lookup : nullptr;
  }
  for (auto &[value, format, rescaling, isPassedOn] :
       llvm::make_second_range(tensors)) {
    if (!value)
      continue;
    if (rescaling && !isPassedOn)
      value = rescale(value, *rescaling, format, target);
    if (rescaling)
      value.getDefiningOp()->setAttr(
          storedAsAttrName,
          DenseF32ArrayAttr::get(model.getContext(),
                                 {rescaling->gain, rescaling->offset}));
    if (isConstant(value))
      replaceConstant(*value.use_begin(), convert(tensorOf(value), format));
    else
      value.setType(tensorType(model.getContext(), shapeOf(value), format));
  }

  // Last first, since scaling the rows of its input replaces a product's
  // result.
  for (const auto &[original, stored] : llvm::reverse(tensors))
    if (assignment.rowScaled.contains(original))
      scaleRows(stored.value);

  model = cast<func::FuncOp>(copies.lookupOrDefault(model.getOperation()));
  model.setType(
      FunctionType::get(model.getContext(), model.front().getArgumentTypes(),
                        model.front().getTerminator()->getOperandTypes()));
}
