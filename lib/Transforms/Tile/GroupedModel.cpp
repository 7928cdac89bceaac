// Which memory each tensor lies in.
#include "GroupedModel.h"

#include "npu/Transforms/Legalize.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static LogicalResult verifyRunnable(Operation *op, const Target &target) {
  if (deviceOf(op) < 0 || deviceOf(op) >= target.devices)
    return op->emitOpError()
           << "is on device " << deviceOf(op) << " of " << target.devices;
  for (Value operand : op->getOperands())
    if (!operand.getDefiningOp<ConstantOp>() &&
        (deviceOf(operand) == deviceOf(op)) == isa<TransferOp>(op))
      return op->emitOpError()
             << "on device " << deviceOf(op)
             << " cannot read a tensor of device " << deviceOf(operand);
  if (auto update = dyn_cast<UpdateOp>(op)) {
    auto isLasting = [](StateAttr state) {
      return hasRole(state, StateRole::Lasting);
    };
    Value table = update.getInput();
    if (!isLasting(stateOf(table)) || !op->hasOneUse() ||
        !isLasting(stateOf(*op->use_begin())) ||
        llvm::count_if(table.getUses(), [](OpOperand &use) {
          return isa<UpdateOp>(use.getOwner()) && use.getOperandNumber() == 0;
        }) > 1)
      return op->emitOpError("must be the one update of a lasting argument, "
                             "and only give a lasting result");
  }
  auto product = dyn_cast<ProductOpInterface>(op);
  if (!product)
    return success();
  if (formatOf(product.getWeights()).kind == FormatKind::Float32)
    return op->emitOpError("has float operands, which the matrix unit cannot "
                           "multiply; run --npu-quantize first");
  if (!product.getScale().getDefiningOp<ConstantOp>() ||
      !product.getBias().getDefiningOp<ConstantOp>())
    return op->emitOpError("needs a constant scale and bias");
  if (product.hasTermScales() &&
      formatOf(product.getWeights()).terms() > target.accumulatorRows)
    return op->emitOpError("needs a row of accumulators for each term's scale");
  if (isa<ConvOp>(op) && !product.getWeights().getDefiningOp<ConstantOp>())
    return op->emitOpError("needs constant weights");
  return success();
}

LogicalResult tile::verifyTileable(func::FuncOp function,
                                   const Target &target) {
  if (Operation *op = findIllegal(function, target))
    return op->emitOpError(
        "is not ready to be tiled; run --npu-legalize first");
  for (Operation &op : function.front().without_terminator())
    if (failed(verifyRunnable(&op, target)))
      return failure();
  return success();
}

GroupedModel::GroupedModel(func::FuncOp function,
                           std::vector<FusedGroup> groups, Target target)
    : function(function), groups(std::move(groups)), target(std::move(target)) {
  placeTensors();
  findUsers();
  findOverwrites();
}

static OpOperand *concatUseOf(Value value) {
  for (OpOperand &use : value.getUses())
    if (isa<ConcatOp>(use.getOwner()))
      return &use;
  return nullptr;
}

/// The place of a part of a concatenation, given the place of the whole.
static View partOf(const View &whole, OpOperand &use) {
  auto concat = cast<ConcatOp>(use.getOwner());
  size_t axis = concat.getAxis();
  int64_t first = 0;
  for (Value earlier : concat.getInputs().take_front(use.getOperandNumber()))
    first += shapeOf(earlier)[axis];
  return whole.slice(axis, first, shapeOf(use.get())[axis]);
}

/// Finds a tensor's place, given those of its operands. A concatenation gets
/// its place along with its first part.
View GroupedModel::place(Value value) {
  if (const View *known = placeOf(value))
    return *known;
  Operation *op = value.getDefiningOp();
  bool isHandedOver =
      isa_and_present<TransferOp>(op) && target.dram == Sharing::Shared;

  View view = View::dense(shapeOf(value), formatOf(value));
  if (isHandedOver || isa_and_present<ReshapeOp, UpdateOp>(op)) {
    view = view.at(place(op->getOperand(0)));
  } else if (auto slice = dyn_cast_if_present<SliceOp>(op)) {
    view = place(slice.getInput());
    for (auto [axis, first, size, step] :
         llvm::enumerate(slice.getOffsets(), shapeOf(slice), slice.getSteps()))
      view = view.slice(axis, first, size, step);
  } else if (OpOperand *use = concatUseOf(value)) {
    // Outermost first, since they may nest too deeply to recurse.
    SmallVector<Value> wholes = {use->getOwner()->getResult(0)};
    while (!placeOf(wholes.back()) && concatUseOf(wholes.back()))
      wholes.push_back(concatUseOf(wholes.back())->getOwner()->getResult(0));
    for (Value whole : llvm::reverse(wholes))
      view = place(whole);
    view = partOf(view, *use);
  } else {
    view.buffer = storages.size();
    storages.push_back(
        {value, bytesOf(view.shape, view.format), deviceOf(value)});
  }
  if (!op || isa<ConstantOp, TransferOp>(op))
    storages[view.buffer].needsDram = true;
  return places[value] = view;
}

void GroupedModel::placeTensors() {
  for (Value input : function.getArguments())
    place(input);
  DenseSet<Value> fused = findFusedTensors(groups);
  for (Operation &op : function.front().without_terminator())
    if (!fused.contains(op.getResult(0)))
      place(op.getResult(0));
  for (Value output : function.front().getTerminator()->getOperands())
    storages[place(output).buffer].needsDram = true;
}

void GroupedModel::findUsers() {
  for (auto [index, group] : llvm::enumerate(groups))
    for (Operation *op : group.ops)
      for (Value value :
           llvm::concat<Value>(op->getOperands(), op->getResults()))
        if (const View *view = placeOf(value))
          if (auto &users = storages[view->buffer].users;
              users.empty() || users.back() != index)
            users.push_back(index);
}

/// The last result of a group may overwrite an operand that dies there, such as
/// the skip branch of a residual sum.
void GroupedModel::findOverwrites() {
  auto storageOf = [&](Value value) {
    const View *view = placeOf(value);
    return view ? &storages[view->buffer] : nullptr;
  };
  for (auto [index, group] : llvm::enumerate(groups)) {
    Value result = group.lastResult();
    Storage *late = storageOf(result);
    if (!isa<ElementwiseOp>(group.ops.back()) || late->value != result)
      continue;
    auto diesHere = [&](Value operand) {
      const Storage *early = storageOf(operand);
      if (!early || early->users.back() != index ||
          early->users.front() == index || early->bytes != late->bytes ||
          shapeOf(operand) != shapeOf(result) ||
          formatOf(operand).elementBits() != formatOf(result).elementBits())
        return false;
      // Any other way of reading it would reach into other tiles.
      return llvm::all_of(group.ops, [&](Operation *op) {
        return llvm::all_of(op->getOperands(), [&](Value other) {
          return storageOf(other) != early ||
                 (other == operand && isa<ElementwiseOp, ReduceOp>(op));
        });
      });
    };
    OperandRange operands = group.ops.back()->getOperands();
    if (auto operand = llvm::find_if(operands, diesHere);
        operand != operands.end())
      late->overwrites = placeOf(*operand)->buffer;
  }
}

const TermLayout &GroupedModel::termsOf(ProductOpInterface op) const {
  return termLayouts.try_emplace(op, op, target).first->second;
}
