#include "Splitter.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

Splitter::Splitter(func::FuncOp model)
    : model(model), builder(model.front().getTerminator()) {
  for (Value input : model.getArguments())
    pieces[input].push_back({{}, input});
  for (Operation &op : model.front().without_terminator())
    if (!isa<ConstantOp>(op))
      ops.push_back(&op);
}

ArrayRef<ComputedPart> Splitter::piecesOf(Value tensor) const {
  auto known = pieces.find(tensor);
  return known == pieces.end() ? ArrayRef<ComputedPart>() : known->second;
}

Value Splitter::onDevice(Operation *op, int64_t device) {
  if (device != 0)
    op->setAttr(deviceAttrName, builder.getI64IntegerAttr(device));
  return op->getResult(0);
}

Value Splitter::cutConstant(ConstantOp constant, TensorPart part) {
  Tensor whole = constant.getTensor(), cut = {whole.shape, whole.format, {}};
  cut.shape[*part.axis] = part.size();
  int64_t inner =
      elementCount(ArrayRef(whole.shape).drop_front(*part.axis + 1));
  for (ArrayRef<Word> rest = whole.words; !rest.empty();
       rest = rest.drop_front(whole.shape[*part.axis] * inner))
    llvm::append_range(cut.words,
                       rest.slice(part.begin * inner, part.size() * inner));
  return Origin(constant).create<ConstantOp>(builder, cut);
}

/// What a piece holds of a part, on a device; null if it holds none.
Value Splitter::bring(Value tensor, const ComputedPart &piece, TensorPart part,
                      int64_t device, Origin origin) {
  Shape sizes(shapeOf(tensor)), offsets(sizes.size(), 0);
  narrow(offsets, sizes, piece.part);
  narrow(offsets, sizes, part);
  if (elementCount(sizes) == 0)
    return nullptr;
  if (piece.part.axis)
    offsets[*piece.part.axis] -= piece.part.begin;
  Value value = piece.value;
  // Messages keep their order, so each is sent as soon as there is one.
  OpBuilder::InsertionGuard guard(builder);
  if (deviceOf(value) != device)
    builder.setInsertionPointAfterValue(value);
  auto type = cast<RankedTensorType>(tensor.getType()).clone(sizes);
  if (type != value.getType())
    value = onDevice(origin.create<SliceOp>(builder, type, value, offsets,
                                            Shape(sizes.size(), 1)),
                     deviceOf(value));
  if (deviceOf(value) != device)
    value = onDevice(origin.create<TransferOp>(builder, type, value), device);
  return value;
}

Value Splitter::fetch(Value tensor, TensorPart part, int64_t device,
                      Origin origin) {
  if (part.axis && part.size() == shapeOf(tensor)[*part.axis])
    part = {};
  auto constant = tensor.getDefiningOp<ConstantOp>();
  Value &value =
      fetched[{tensor.getAsOpaquePointer(), part, constant ? 0 : device}];
  if (value)
    return value;
  if (constant)
    return value = part.axis ? cutConstant(constant, part) : tensor;

  SmallVector<Value> parts;
  for (const ComputedPart &piece : piecesOf(tensor))
    if (Value brought = bring(tensor, piece, part, device, origin))
      parts.push_back(brought);
  if (parts.size() == 1)
    return value = parts.front();
  Shape sizes(shapeOf(tensor)), offsets(sizes.size(), 0);
  narrow(offsets, sizes, part);
  auto type = cast<RankedTensorType>(tensor.getType()).clone(sizes);
  return value = onDevice(
             origin.create<ConcatOp>(builder, type, parts,
                                     *piecesOf(tensor).front().part.axis),
             device);
}

void Splitter::compute(Operation *op, TensorPart part, int64_t device) {
  if (isa<TransferOp>(op)) {
    Value brought = fetch(op->getOperand(0), part, device, op);
    pieces[op->getResult(0)].push_back({part, brought});
    return;
  }
  SmallVector<Value> operands;
  for (OpOperand &use : op->getOpOperands())
    operands.push_back(fetch(use.get(), neededBy(use, part), device, op));
  Operation *copy = createPart(builder, op, part, operands);
  pieces[op->getResult(0)].push_back({part, onDevice(copy, device)});
}

int64_t Splitter::homeOf(Value tensor) const {
  ArrayRef<ComputedPart> parts = piecesOf(tensor);
  return parts.empty() ? 0 : deviceOf(parts.front().value);
}

void Splitter::finish() {
  for (OpOperand &use : model.front().getTerminator()->getOpOperands())
    use.set(fetch(use.get(), {}, homeOf(use.get()), use.get()));
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(model.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
}
