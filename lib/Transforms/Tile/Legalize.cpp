// Reshapes, slices and concatenations cost nothing: each is a view of another
// tensor's memory. This file adds a copy wherever that cannot be.
#include "npu/Transforms/Legalize.h"

#include "View.h"
#include "npu/Dialect/Npu/Visitor.h"
#include "npu/Numerics/Permutation.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

namespace {
/// How an operand must lie in memory: with any strides, with no gaps along its
/// last axis, or with no gaps at all.
enum class Contiguity : uint8_t { Any, Runs, Dense };
} // namespace

static Contiguity contiguityFor(OpOperand &use) {
  using enum Contiguity;
  if (isa<func::ReturnOp>(use.getOwner()))
    return Dense;
  return visitOperator<Contiguity>(
      use.getOwner(),
      [](OneOf<ElementwiseOp, LookupOp, TransposeOp> auto) { return Any; },
      [](OneOf<ConvOp, MatMulOp, PoolOp, SliceOp, ConcatOp> auto) {
        return Runs;
      },
      [](OneOf<ReshapeOp, ReduceOp, SegmentReduceOp, TransferOp> auto) {
        return Dense;
      },
      [&](GatherOp op) {
        return &use == &op.getIndicesMutable() ? Dense : Runs;
      },
      [&](UpdateOp op) { return &use == &op.getRowsMutable() ? Runs : Dense; },
      // These have no operands, or are expanded before layouts are looked at.
      [](OneOf<ConstantOp, PadOp, RequireOp> auto) { return Any; });
}

static bool needsDense(OpOperand &use) {
  return contiguityFor(use) == Contiguity::Dense;
}

/// The tensor whose memory a chain of reshapes and slices looks at.
static Value sourceOf(Value value) {
  while (isa_and_present<ReshapeOp, SliceOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// About how many times a use loads a tensor that lies in DRAM. Only uses that
/// a copy could serve count.
static double loadsBy(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto slice = dyn_cast<SliceOp>(user))
    return static_cast<double>(elementCount(shapeOf(slice))) /
           static_cast<double>(elementCount(shapeOf(use.get())));
  // Constant indices, such as a resize's, may pick every row several times.
  if (auto gather = dyn_cast<GatherOp>(user))
    return gather.getIndices().getDefiningOp<ConstantOp>() ? 2 : 0;
  // The elementwise operators of one group share a load.
  return isa<ElementwiseOp>(user) ? 0.25 : 0;
}

/// The bytes of the shortest run that a part of a concatenation fills.
static int64_t shortestRun(Value value) {
  int64_t least = bytesOf(shapeOf(value), formatOf(value));
  // A chain of joins may be too long to follow by recursion.
  for (SmallVector<Value> wholes = {value}; !wholes.empty();)
    if (auto concat = wholes.pop_back_val().getDefiningOp<ConcatOp>())
      for (Value part : concat.getInputs()) {
        if (elementCount(shapeOf(part).take_front(concat.getAxis())) > 1)
          least = std::min(least,
                           bytesOf(shapeOf(part).drop_front(concat.getAxis()),
                                   formatOf(part)));
        wholes.push_back(part);
      }
  return least;
}

/// The same power data, with a zero code at the end of each table. A table that
/// is already as long as it can be loses its largest exponent. That one is 127
/// or more above its least, and so beyond every accumulator's bits anyway.
static Tensor withZeroCodes(Tensor tensor) {
  Format &format = tensor.format;
  unsigned codeBits = std::min(format.tables[0].codeBits() + 1, 7U);
  format.bits = std::max(format.bits, codeBits + 1);
  for (auto [term, table] : llvm::enumerate(format.tables)) {
    CodingTable old = table;
    auto &exponents = table.exponents;
    llvm::sort(exponents);
    exponents.erase(llvm::unique(exponents), exponents.end());
    exponents.resize(1 << codeBits, CodingTable::zero);
    exponents.back() = CodingTable::zero;
    for (Word &word : tensor.words) {
      Word code = word >> (8 * term) & 0x7f;
      Word found = std::find(exponents.begin(), exponents.end() - 1,
                             old.exponents[code % old.exponents.size()]) -
                   exponents.begin();
      word ^= (code ^ found) << (8 * term);
    }
  }
  return tensor;
}

namespace {
class Legalizer {
public:
  /// Without `rewrites`, it only looks for what it would rewrite.
  Legalizer(func::FuncOp model, const Target &target, bool rewrites)
      : model(model), body(model.front()), target(target),
        builder(model.getContext()), rewrites(rewrites) {}

  /// Gives the first operator that is illegal and was left so.
  Operation *run() {
    for (Operation &op : llvm::make_early_inc_range(reverse(body)))
      if (isOpTriviallyDead(&op) && mayRewrite(&op))
        op.erase();
    SmallVector<NewResult> checks;
    for (RequireOp require :
         llvm::make_early_inc_range(body.getOps<RequireOp>()))
      if (mayRewrite(require))
        checks.push_back(expand(require));
    if (!checks.empty())
      appendResults(model, checks);
    for (PadOp pad : llvm::make_early_inc_range(body.getOps<PadOp>()))
      if (mayRewrite(pad))
        expand(pad);
    // Last first, since joining puts a reshape after the transpose before.
    auto transposes = to_vector(body.getOps<TransposeOp>());
    for (TransposeOp transpose : llvm::reverse(transposes))
      joinAxes(transpose);
    for (Operation &op : llvm::make_early_inc_range(body))
      alignPowerData(&op);
    for (ConvOp conv : body.getOps<ConvOp>())
      provideZero(conv);
    auto concats = to_vector(body.getOps<ConcatOp>());
    for (ConcatOp concat : llvm::reverse(concats))
      placeParts(concat);
    for (Value input : body.getArguments())
      loadOnce(input);
    for (SliceOp slice : llvm::to_vector(body.getOps<SliceOp>()))
      loadOnce(slice);
    for (SliceOp slice : llvm::to_vector(body.getOps<SliceOp>()))
      compact(slice);
    separateOutputs();
    for (UpdateOp update : llvm::to_vector(body.getOps<UpdateOp>()))
      copyLastingRows(update);
    for (UpdateOp update : llvm::to_vector(body.getOps<UpdateOp>()))
      placeAfterReaders(update);
    return illegal;
  }

private:
  /// Each rewrite asks this, once it knows that the operator is illegal.
  bool mayRewrite(Operation *op) {
    if (!rewrites && !illegal)
      illegal = op;
    return rewrites;
  }

  template <typename Op, typename... Args>
  Op create(Operation *like, Args &&...args) {
    auto op = Origin(like).create<Op>(builder, std::forward<Args>(args)...);
    if (Attribute device = like->getAttr(deviceAttrName))
      op->setAttr(deviceAttrName, device);
    return op;
  }

  Value copy(Operation *like, Value value, Type type) {
    return create<ElementwiseOp>(like, type, VectorOp::Copy, value, nullptr);
  }

  void copyBefore(OpOperand &use, Operation *like) {
    builder.setInsertionPoint(use.getOwner());
    use.set(copy(like, use.get(), use.get().getType()));
  }

  /// The least element of the condition becomes a result, for the host to see.
  NewResult expand(RequireOp require) {
    builder.setInsertionPoint(require);
    RankedTensorType type = require.getCondition().getType();
    Value flat = create<ReshapeOp>(require, type.clone(type.getNumElements()),
                                   require.getCondition());
    Value least = create<ReduceOp>(require, type.clone(ArrayRef<int64_t>{1}),
                                   ReduceKind::Min, flat);
    StringAttr complaint = builder.getStringAttr(require.getComplaint());
    require.replaceAllUsesWith(require.getInput());
    require.erase();
    return {least, {checkAttrName, complaint}};
  }

  void expand(PadOp pad) {
    builder.setInsertionPoint(pad);
    Value value = pad.getInput();
    Value filling = create<ConstantOp>(
        pad,
        Tensor::fromFloats(Shape(shapeOf(value).size(), 1),
                           pad.getValue().convertToFloat(), formatOf(value)));
    for (size_t axis = shapeOf(value).size(); axis-- > 0;) {
      Shape shape(shapeOf(value));
      SmallVector<Value> parts;
      auto addFilling = [&](int64_t size) {
        shape[axis] = size;
        if (size > 0)
          parts.push_back(copy(pad, filling, pad.getType().clone(shape)));
      };
      addFilling(pad.getLow()[axis]);
      parts.push_back(value);
      addFilling(pad.getHigh()[axis]);
      shape[axis] = pad.getType().getDimSize(axis);
      if (parts.size() > 1)
        value = create<ConcatOp>(pad, pad.getType().clone(shape), parts, axis);
    }
    pad.replaceAllUsesWith(value);
    pad.erase();
    if (filling.use_empty())
      filling.getDefiningOp()->erase();
  }

  /// Axes that stay neighbours become one, which can be cut into whole squares
  /// of the transposer (T7). That is free where a reshape follows anyway.
  void joinAxes(TransposeOp op) {
    if (!llvm::all_of(op->getUsers(), llvm::IsaPred<ReshapeOp>) ||
        op.getInput().getDefiningOp<SliceOp>())
      return;
    ArrayRef<int64_t> order = op.getPermutation();
    Shape firstAxes, shape;
    for (auto [index, axis] : llvm::enumerate(order)) {
      if (index == 0 || order[index - 1] + 1 != axis) {
        firstAxes.push_back(axis);
        shape.push_back(1);
      }
      shape.back() *= shapeOf(op)[index];
    }
    if (shape.size() == order.size() || !mayRewrite(op))
      return;
    Shape joined = llvm::map_to_vector<4>(firstAxes, [&](int64_t axis) {
      return llvm::count_if(firstAxes,
                            [&](int64_t other) { return other < axis; });
    });
    builder.setInsertionPoint(op);
    op.getInputMutable().assign(create<ReshapeOp>(
        op, op.getType().clone(permuted(shape, inverted(joined))),
        op.getInput()));
    op.setPermutation(joined);
    op.getResult().setType(op.getType().clone(shape));
  }

  /// Goes by way of float32 where power data would have to start inside a byte,
  /// or be broadcast along its packed axis.
  void alignPowerData(Operation *op) {
    auto asFloat = [&](Value value) {
      return RankedTensorType::get(shapeOf(value), builder.getF32Type());
    };
    if (isa<ProductOpInterface>(op)) {
      Value result = op->getResult(0);
      if (shapeOf(result).back() <= target.lanes ||
          target.lanes % alignmentOf(formatOf(result)) == 0 || !mayRewrite(op))
        return;
      builder.setInsertionPointAfter(op);
      Value converted = copy(op, result, result.getType());
      result.replaceAllUsesExcept(converted, converted.getDefiningOp());
      result.setType(asFloat(result));
    } else if (isa<ElementwiseOp>(op)) {
      builder.setInsertionPoint(op);
      for (OpOperand &use : op->getOpOperands())
        if (formatOf(use.get()).isPower() &&
            shapeOf(use.get()).take_back() !=
                shapeOf(op->getResult(0)).take_back() &&
            mayRewrite(op))
          use.set(copy(op, use.get(), asFloat(use.get())));
    }
  }

  /// The groups of a convolution share the array, each with zero weights on the
  /// others' channels. So its weights' format must be able to say zero.
  void provideZero(ConvOp conv) {
    auto weights = conv.getWeights().getDefiningOp<ConstantOp>();
    // In depthwise mode each slave has its own channel.
    auto groups = static_cast<int64_t>(conv.getGroups());
    bool isDepthwise = groups == shapeOf(conv).back() &&
                       groups == shapeOf(conv.getInput()).back() &&
                       formatOf(conv.getInput()).isFixed();
    if (groups == 1 || isDepthwise || !weights || formatOf(weights).hasZero() ||
        !mayRewrite(conv))
      return;
    builder.setInsertionPoint(conv);
    conv.getWeightsMutable().assign(
        create<ConstantOp>(weights, withZeroCodes(weights.getTensor())));
    if (weights.use_empty())
      weights.erase();
  }

  /// Each part of a concatenation is computed straight into its place. A part
  /// that cannot be, since it lies elsewhere or must be dense, is copied there.
  void placeParts(ConcatOp concat) {
    bool partsAreDense =
        !strided.contains(concat) &&
        elementCount(shapeOf(concat).take_front(concat.getAxis())) == 1;
    for (OpOperand &use : concat->getOpOperands()) {
      Value part = use.get();
      Operation *producer = part.getDefiningOp();
      bool isComputed =
          producer && deviceOf(producer) == deviceOf(concat.getOperation()) &&
          !isa<ConstantOp, ReshapeOp, SliceOp, TransferOp>(producer);
      bool wantsDense = isa_and_present<ReduceOp, SegmentReduceOp>(producer) ||
                        llvm::any_of(part.getUses(), needsDense);
      bool needsCopy = !isComputed || (wantsDense && !partsAreDense) ||
                       !placed.insert(part).second;
      if (needsCopy && mayRewrite(concat)) {
        copyBefore(use, concat);
        // At once, so that a reshaped part need not wait for all the others.
        if (isa_and_present<ReshapeOp>(producer) && part.hasOneUse() &&
            sourceOf(part).getDefiningOp() && sourceOf(part).hasOneUse())
          use.get().getDefiningOp()->moveAfter(producer);
      }
      if (!partsAreDense)
        strided.insert(use.get());
    }
  }

  bool fitsOnChip(Value value) const {
    return 2 * bytesOf(shapeOf(value), formatOf(value)) <= target.neuronBuffer;
  }

  /// Inputs and large tensors lie in DRAM. Where a part of one is read again
  /// and again, as by the taps of a window, this makes a copy that can stay on
  /// chip. A model is legal without it.
  void loadOnce(Value value) {
    // From this many loads on, a copy that gains nothing adds little.
    constexpr double leastLoads = 4;
    Value source = sourceOf(value);
    if (!rewrites || formatOf(value).isPower() || !fitsOnChip(value) ||
        (source.getDefiningOp() && fitsOnChip(source)))
      return;
    double loads = 0;
    for (OpOperand &use : value.getUses())
      loads += loadsBy(use);
    if (loads < leastLoads)
      return;
    SmallVector<OpOperand *> readers;
    Operation *first = body.getTerminator();
    for (OpOperand &use : value.getUses())
      if (loadsBy(use) > 0) {
        readers.push_back(&use);
        first = use.getOwner()->isBeforeInBlock(first) ? use.getOwner() : first;
      }
    builder.setInsertionPoint(first);
    Value loaded = copy(first, value, value.getType());
    for (OpOperand *use : readers)
      use->set(loaded);
  }

  /// Copies a slice that has gaps, for those users that cannot skip them.
  void compact(SliceOp slice) {
    View view = View::dense(shapeOf(slice.getInput()), formatOf(slice));
    for (auto [axis, size, step] :
         llvm::enumerate(shapeOf(slice), slice.getSteps()))
      view = view.slice(axis, 0, size, step);
    if (view.isDense() && !strided.contains(slice.getInput()))
      return;
    strided.insert(slice);
    auto needsCopy = [&](OpOperand &use) {
      return needsDense(use) ||
             (!view.hasRuns() && contiguityFor(use) == Contiguity::Runs);
    };
    if (llvm::none_of(slice->getUses(), needsCopy) || !mayRewrite(slice))
      return;
    builder.setInsertionPointAfter(slice);
    slice.getResult().replaceUsesWithIf(copy(slice, slice, slice.getType()),
                                        needsCopy);
  }

  /// Rows that lie in a lasting region might be overwritten before they are
  /// stored.
  void copyLastingRows(UpdateOp update) {
    if (stateOf(sourceOf(update.getRows())) && mayRewrite(update))
      copyBefore(update.getRowsMutable(), update);
  }

  /// An update is in place, so it follows all that reads the old rows. It comes
  /// no later than that, so that the new ones need not wait on chip.
  void placeAfterReaders(UpdateOp update) {
    Operation *last = &body.front();
    auto follow = [&](Operation *op) {
      if (op && op != update && last->isBeforeInBlock(op))
        last = op;
    };
    for (SmallVector<Value> views = {sourceOf(update.getInput())};
         !views.empty();)
      for (Operation *user : views.pop_back_val().getUsers()) {
        follow(user);
        if (isa<ReshapeOp, SliceOp>(user))
          views.push_back(user->getResult(0));
      }
    for (Value operand : update->getOperands())
      follow(operand.getDefiningOp());
    if (last != update && (rewrites || update->isBeforeInBlock(last)) &&
        mayRewrite(update))
      update->moveAfter(last);
  }

  /// The host reads each output from memory that the program wrote for it.
  void separateOutputs() {
    DenseSet<Value> taken;
    for (OpOperand &use : body.getTerminator()->getOpOperands()) {
      Value source = sourceOf(use.get());
      Operation *producer = source.getDefiningOp();
      bool isSeparate =
          producer && !isa<ConstantOp>(producer) && taken.insert(source).second;
      // Parts that would each fill little of a burst are joined on chip first.
      int64_t bytes = bytesOf(shapeOf(source), formatOf(source)),
              run = isSeparate && rewrites ? shortestRun(source) : bytes;
      bool isScattered = run < bytes && 4 * run <= target.dramBurst &&
                         8 * bytes <= target.neuronBuffer;
      if ((isSeparate && !isScattered) || !mayRewrite(use.getOwner()))
        continue;
      copyBefore(use, producer ? producer : use.getOwner());
      // Converting power data to its own format may change its value.
      if (formatOf(source).isPower())
        use.get().setType(
            RankedTensorType::get(shapeOf(source), builder.getF32Type()));
    }
    if (rewrites)
      model.setType(builder.getFunctionType(
          body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
  }

  func::FuncOp model;
  Block &body;
  const Target &target;
  OpBuilder builder;
  bool rewrites;
  /// Tensors that lie inside a concatenation, and those that have gaps.
  DenseSet<Value> placed, strided;
  Operation *illegal = nullptr;
};
} // namespace

void npu::legalize(func::FuncOp model, const Target &target) {
  Legalizer(model, target, /*rewrites=*/true).run();
}

Operation *npu::findIllegal(func::FuncOp model, const Target &target) {
  return Legalizer(model, target, /*rewrites=*/false).run();
}
