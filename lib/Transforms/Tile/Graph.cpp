// Which memory each tensor lies in.
#include "Graph.h"

#include "Legalize.h"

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
  auto product = dyn_cast<ProductOpInterface>(op);
  if (!product)
    return success();
  if (formatOf(product.getWeights()).kind == FormatKind::Float32)
    return op->emitOpError("has float operands, which the matrix unit cannot "
                           "multiply; run --npu-quantize first");
  if (!product.getScale().getDefiningOp<ConstantOp>() ||
      !product.getBias().getDefiningOp<ConstantOp>())
    return op->emitOpError("needs a constant scale and bias");
  if (isa<ConvOp>(op) && !product.getWeights().getDefiningOp<ConstantOp>())
    return op->emitOpError("needs constant weights");
  return success();
}

FailureOr<Graph> Graph::build(func::FuncOp model, Target target) {
  if (legalize(model, target))
    return model.emitError(
        "is not ready to be tiled; run --npu-legalize first");
  for (Operation &op : model.front().without_terminator())
    if (failed(verifyRunnable(&op, target)))
      return failure();
  Graph graph;
  graph.target = std::move(target);
  graph.formGroups(model);
  graph.placeTensors(model);
  graph.findUsers();
  graph.findOverwrites();
  return graph;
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
View Graph::place(Value value) {
  if (const View *known = placeOf(value))
    return *known;
  Operation *op = value.getDefiningOp();
  bool isHandedOver =
      isa_and_present<TransferOp>(op) && target.dram == Sharing::Shared;

  View view = View::dense(shapeOf(value), formatOf(value));
  if (isHandedOver || isa_and_present<ReshapeOp>(op)) {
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
    view.buffer = roots.size();
    roots.push_back({value, bytesOf(view.shape, view.format), deviceOf(value)});
  }
  if (!op || isa<ConstantOp, TransferOp>(op))
    roots[view.buffer].needsDram = true;
  return places[value] = view;
}

void Graph::placeTensors(func::FuncOp model) {
  for (Value input : model.getArguments())
    place(input);
  for (Operation &op : model.front().without_terminator()) {
    auto group = groupOf.find(&op);
    bool isTemporary =
        group != groupOf.end() &&
        llvm::all_of(op.getUsers(), [&](Operation *user) {
          return groupOf.lookup_or(user, groups.size()) == group->second;
        });
    if (!isTemporary)
      place(op.getResult(0));
  }
  for (Value output : model.front().getTerminator()->getOperands())
    roots[place(output).buffer].needsDram = true;
}

void Graph::findUsers() {
  for (auto [index, group] : llvm::enumerate(groups))
    for (Operation *op : group.ops)
      for (Value value :
           llvm::concat<Value>(op->getOperands(), op->getResults()))
        if (const View *view = placeOf(value))
          if (auto &users = roots[view->buffer].users;
              users.empty() || users.back() != index)
            users.push_back(index);
}

/// The last result of a group may overwrite an operand that dies there, such as
/// the skip branch of a residual sum.
void Graph::findOverwrites() {
  auto rootOf = [&](Value value) {
    const View *view = placeOf(value);
    return view ? &roots[view->buffer] : nullptr;
  };
  for (auto [index, group] : llvm::enumerate(groups)) {
    Value result = group.ops.back()->getResult(0);
    Root *late = rootOf(result);
    if (!isa<ElementwiseOp>(group.ops.back()) || late->value != result)
      continue;
    auto diesHere = [&](Value operand) {
      const Root *early = rootOf(operand);
      if (!early || early->users.back() != index ||
          early->users.front() == index || early->bytes != late->bytes ||
          shapeOf(operand) != shapeOf(result) ||
          formatOf(operand).elementBits() != formatOf(result).elementBits())
        return false;
      // Any other way of reading it would reach into other tiles.
      return llvm::all_of(group.ops, [&](Operation *op) {
        return llvm::all_of(op->getOperands(), [&](Value other) {
          return rootOf(other) != early ||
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
