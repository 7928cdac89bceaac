#include "TileWriter.h"

#include "npu/Dialect/Npu/Visitor.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

void TileWriter::enter(Operation *op) {
  if (program)
    program->enter(op);
}

View TileWriter::viewOf(Value value) {
  View view = *model.placeOf(value);
  if (isSample()) {
    view.memory =
        model.storages[view.buffer].address ? Memory::Neuron : Memory::Dram;
    return view;
  }
  View base = program->baseOf(view.buffer);
  base.offset += view.offset;
  return view.at(base);
}

/// Outer frames lie below this address and inner ones above, as many of each.
int64_t TileWriter::scratchDivide() const {
  auto [begin, end] = plan.scratch;
  int64_t pair = std::max<int64_t>(1, plan.frames.outer + plan.frames.inner);
  return begin + (end - begin) / pair * plan.frames.outer;
}

Frame TileWriter::outerFrame() {
  return {emitter,
          {Memory::Neuron, plan.frames.outer, emitter.device, std::nullopt,
           std::array{plan.scratch[0], scratchDivide()}},
          used.outer};
}

Frame TileWriter::innerFrame() {
  return {emitter,
          {Memory::Neuron, plan.frames.inner, emitter.device, std::nullopt,
           std::array{scratchDivide(), plan.scratch[1]}},
          used.inner};
}

Patch TileWriter::stagePatch(Frame &frame, const View &input,
                             const Window &window, const TileBox &box) {
  Patch patch{window, input};
  Shape largest = input.shape;
  for (auto [axis, part] :
       {std::pair{1, &patch.window.y}, {2, &patch.window.x}}) {
    int64_t count = box.sizes[axis];
    int64_t begin = box.offsets[axis] * part->stride - part->pad;
    int64_t span =
        (count - 1) * part->stride + (part->kernel - 1) * part->dilation + 1;
    int64_t first = std::clamp<int64_t>(begin, 0, part->input - 1);
    int64_t size = std::min(begin + span, part->input) - std::max(begin, first);
    largest[axis] = std::min(span, part->input);
    part->input = std::max<int64_t>(size, 0);
    part->output = count;
    part->pad = size > 0 ? first - begin : 0;
    // Values that make no difference need not fit their fields.
    part->stride = count > 1 ? part->stride : 1;
    part->dilation = part->kernel > 1 ? part->dilation : 1;
    patch.input = patch.input.slice(axis, first, part->input);
  }
  if (input.memory == Memory::Dram) {
    patch.input = frame.stage(patch.input);
    if (isSample())
      frame.reserve(bytesOf(largest, input.format) -
                    bytesOf(patch.input.shape, input.format));
  }
  return patch;
}

/// The word of a constant whose elements are all the same.
static std::optional<Word> uniformWord(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  auto dense = constant ? dyn_cast<DenseElementsAttr>(constant.getValue())
                        : DenseElementsAttr();
  if (!dense || !dense.isSplat())
    return std::nullopt;
  if (dense.getElementType().isF32())
    return llvm::bit_cast<Word>(dense.getSplatValue<float>());
  Format format = formatOf(value);
  auto word = dense.getSplatValue<APInt>();
  return format.isFixed() && format.isSigned
             ? static_cast<Word>(word.getSExtValue())
             : static_cast<Word>(word.getZExtValue());
}

View Tile::read(Value value) {
  if (auto known = onChip.find(value); known != onChip.end())
    return known->second;
  View whole = writer.viewOf(value);
  View part = whole.slice(box.clippedTo(whole.shape));
  // Where several elements share a burst, it is quicker to load the gaps too.
  if (whole.memory != Memory::Dram || whole.hasRuns() ||
      4 * whole.strides.back() > writer.emitter.target.dramBurst)
    return onChip[value] = frame.stage(part);
  int64_t count = part.shape.back(),
          step = whole.strides.back() / bytesOf(1, whole.format);
  part.shape.back() = (count - 1) * step + 1;
  part.strides.back() /= step;
  return onChip[value] =
             frame.stage(part).slice(part.rank() - 1, 0, count, step);
}

LookupOp Tile::lookupAfter(Operation *op) const {
  Value result = op->getResult(0);
  if (!isa<ProductOpInterface, ElementwiseOp>(op) || !result.hasOneUse() ||
      formatOf(result) != Format::float32() || writer.model.placeOf(result))
    return nullptr;
  return dyn_cast<LookupOp>(*result.user_begin());
}

Value Tile::writtenBy(Operation *op) const {
  Operation *lookup = lookupAfter(op);
  return (lookup ? lookup : op)->getResult(0);
}

int64_t Tile::startResult(Operation *op) {
  LookupOp lookup = isa<LookupOp>(op) ? cast<LookupOp>(op) : lookupAfter(op);
  if (!lookup)
    return 0;
  writer.enter(lookup);
  return writer.emitter.functionRegister(lookup.getFunction().getSegments());
}

View Tile::resultOf(Operation *op) {
  Value result = writtenBy(op);
  TileBox part = box.clippedTo(shapeOf(result));
  return onChip[result] =
             writer.model.placeOf(result)
                 ? frame.resultFor(writer.viewOf(result).slice(part))
                 : frame.take(part.sizes, formatOf(result));
}

View Tile::resultInFolds(Operation *op, int64_t fold) {
  Value result = writtenBy(op);
  Shape shape = box.sizes;
  const View *home = writer.model.placeOf(result);
  View view;
  if (shapeOf(result)[2] % fold == 0 &&
      (!home || home->strides[2] == bytesOf(shape[3], home->format))) {
    view = resultOf(op);
  } else {
    // The last fold reaches past the row, or the home has gaps between columns.
    shape[2] = roundUp(shape[2], fold);
    view = frame.take(shape, formatOf(result));
    onChip[staged = result] = view.slice(2, 0, box.sizes[2]);
  }
  view.shape[2] /= fold;
  view.strides[2] *= fold;
  view.shape[3] *= fold;
  return view;
}

void Tile::store(Operation *op) {
  Value result = op->getResult(0);
  if (!writer.model.placeOf(result))
    return;
  View home = writer.viewOf(result).slice(box.clippedTo(shapeOf(result)));
  if (result == staged)
    writer.emitter.copy(onChip[result], home);
  else
    frame.finish(onChip[result], home);
}

void Tile::reduce(ReduceOp op) {
  View input = read(op.getInput()), result = resultOf(op);
  int64_t first = 0;
  for (auto [offset, size] : llvm::zip(box.offsets, shapeOf(op.getInput())))
    first = first * size + offset;
  Emitter &emitter = writer.emitter;
  emitter.add(Reduce{op.getKind(),
                     elementCount(input.shape),
                     elementCount(result.shape),
                     first % emitter.target.vectorLanes,
                     input.shape.back(),
                     emitter.operand(input),
                     {},
                     {},
                     emitter.operand(result)});
}

void Tile::transpose(TransposeOp op) {
  View source = frame.stage(
      writer.viewOf(op.getInput()).permute(op.getPermutation()).slice(box));
  writer.emitter.vector(VectorOp::Copy, source, resultOf(op));
}

void Tile::elementwise(ElementwiseOp op) {
  SmallVector<View, 3> inputs;
  for (Value input : op.getInputs()) {
    std::optional<Word> word = uniformWord(input);
    inputs.push_back(word ? View::immediate(Shape(box.sizes.size(), 1),
                                            formatOf(input), *word)
                          : read(input));
  }
  writer.emitter.vector(op.getKind(), inputs, resultOf(op),
                        toClamp(op.getBoundsAttr()), startResult(op));
}

void Tile::run(Operation *op) {
  writer.enter(op);
  visitOperator(
      op, [&](ElementwiseOp each) { elementwise(each); },
      [&](LookupOp lookup) {
        if (onChip.contains(lookup))
          return;
        View input = read(lookup.getInput()), result = resultOf(op);
        writer.emitter.vector(VectorOp::Copy, input, result, {},
                              startResult(op));
      },
      [&](ReduceOp rows) { reduce(rows); },
      [&](TransposeOp permutation) { transpose(permutation); },
      [](OneOf<ConvOp, MatMulOp, PoolOp, SegmentReduceOp, GatherOp, UpdateOp,
               TransferOp, ConstantOp, ReshapeOp, SliceOp, ConcatOp, PadOp,
               RequireOp> auto) {
        llvm_unreachable("these have a lowering of their own, or need none");
      });
}

void Tile::finish() {
  store(writer.group.head());
  for (Operation *op : llvm::drop_begin(writer.group.ops)) {
    run(op);
    store(op);
  }
  writer.enter(writer.group.head());
}
