// Cancels transposes by choosing one order of axes for each connected region of
// operators that work in any order. The choice weighs a whole region, so it is
// an analysis and not a local pattern.
#include "Rewriting.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Numerics/Permutation.h"
#include "npu/Transforms/Simplify.h"

#include "llvm/ADT/SetVector.h"

#include <ranges>
#include <set>

namespace npu {
#define GEN_PASS_DEF_CANCELTRANSPOSES
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;

static bool worksInAnyOrder(Operation *op) {
  return isa_and_present<AnyAxisOrderOpInterface>(op);
}

static RankedTensorType permutedType(Value value, ArrayRef<int64_t> order) {
  return cast<RankedTensorType>(value.getType())
      .clone(permuted(shapeOf(value), order));
}

static TransposeOp transpose(OpBuilder &builder, Value value,
                             ArrayRef<int64_t> order) {
  return Origin(value).create<TransposeOp>(builder, permutedType(value, order),
                                           value, order);
}

namespace {
/// A set of computed tensors that are connected by operators which work in any
/// order of axes. They all have one rank, and are reordered together.
class TensorRegion {
public:
  TensorRegion(func::FuncOp model, Value seed);

  ArrayRef<Value> getValues() const { return values.getArrayRef(); }
  void takeBestOrder();

private:
  /// The port of an argument or a result, if it has the tensor's own axes.
  PortAttr portOf(Value value) const;
  PortAttr portOf(OpOperand &use) const;
  int64_t elementsMoved(ArrayRef<int64_t> order) const;
  Value reorderSource(Value value, ArrayRef<int64_t> order);
  void reorderUses(Value value, ArrayRef<int64_t> order);

  mutable func::FuncOp model;
  SetVector<Value> values;
};
} // namespace

TensorRegion::TensorRegion(func::FuncOp model, Value seed) : model(model) {
  values.insert(seed);
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    if (worksInAnyOrder(value.getDefiningOp()))
      for (Value operand : value.getDefiningOp()->getOperands())
        if (!isConstant(operand))
          values.insert(operand);
    for (Operation *user : value.getUsers())
      if (worksInAnyOrder(user))
        values.insert(user->getResult(0));
  }
}

static PortAttr ifShaped(PortAttr port, Value value) {
  bool fits =
      port && ArrayRef(permuted(port.getShape(), port.getPermutation())) ==
                  shapeOf(value);
  return fits ? port : PortAttr();
}

static PortAttr reordered(PortAttr attr, ArrayRef<int64_t> order) {
  Port port = attr.getPort();
  port.permutation = permuted(port.permutation, order);
  return PortAttr::get(attr.getContext(), port);
}

PortAttr TensorRegion::portOf(Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return {};
  return ifShaped(
      model.getArgAttrOfType<PortAttr>(argument.getArgNumber(), portAttrName),
      value);
}

PortAttr TensorRegion::portOf(OpOperand &use) const {
  if (!isa<func::ReturnOp>(use.getOwner()))
    return {};
  return ifShaped(
      model.getResultAttrOfType<PortAttr>(use.getOperandNumber(), portAttrName),
      use.get());
}

/// How many elements would be transposed on entering and leaving the region, if
/// its axes were in this order. Those of a large tensor count twice, since they
/// go through DRAM.
int64_t TensorRegion::elementsMoved(ArrayRef<int64_t> order) const {
  // Half the buffer of `edge`, in floats.
  constexpr int64_t mostOnChip = 1 << 17;
  int64_t total = 0;
  for (Value value : values) {
    ArrayRef<int64_t> shape = shapeOf(value);
    int64_t size = elementCount(shape);
    size *= size > mostOnChip ? 2 : 1;
    // Each axis then counts as 4.
    if (hasFreeSizes(model))
      size = int64_t{1} << 2 * (std::ssize(shape) - llvm::count(shape, 1));
    auto count = [&](ArrayRef<int64_t> input, ArrayRef<int64_t> permutation) {
      total += isReshape(input, permutation) ? 0 : size;
    };
    if (auto source = value.getDefiningOp<TransposeOp>())
      count(shapeOf(source.getInput()),
            permuted(source.getPermutation(), order));
    else if (!worksInAnyOrder(value.getDefiningOp()) && !portOf(value))
      count(shape, order);
    for (OpOperand &use : value.getUses())
      if (auto sink = dyn_cast<TransposeOp>(use.getOwner()))
        count(permuted(shape, order),
              permuted(inverted(order), sink.getPermutation()));
      else if (!worksInAnyOrder(use.getOwner()) && !portOf(use))
        count(shape, order);
  }
  return total;
}

static void reorderOperator(Operation *op, ArrayRef<int64_t> order) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isConstant(operand.get())) {
      TransposeOp moved = transpose(builder, operand.get(), order);
      Tensor before = tensorOf(operand.get());
      operand.set(makeConstant(builder, op, evaluate(moved, &before, {})));
      moved.erase();
    }
  cast<AnyAxisOrderOpInterface>(op).permuteAxes(order);
}

/// Makes a value's producer give it in the new order, and returns the value
/// that has that order. Its type is still the old one, until `reorderUses`.
Value TensorRegion::reorderSource(Value value, ArrayRef<int64_t> order) {
  if (auto source = value.getDefiningOp<TransposeOp>()) {
    source.setPermutation(permuted(source.getPermutation(), order));
  } else if (worksInAnyOrder(value.getDefiningOp())) {
    reorderOperator(value.getDefiningOp(), order);
  } else if (PortAttr port = portOf(value)) {
    model.setArgAttr(cast<BlockArgument>(value).getArgNumber(), portAttrName,
                     reordered(port, order));
  } else {
    OpBuilder builder(value.getContext());
    builder.setInsertionPointAfterValue(value);
    auto added = Origin(value).create<TransposeOp>(builder, value.getType(),
                                                   value, order);
    value.replaceAllUsesExcept(added, added);
    return added;
  }
  return value;
}

void TensorRegion::reorderUses(Value value, ArrayRef<int64_t> order) {
  SmallVector<OpOperand *> others;
  for (OpOperand &use : value.getUses())
    if (auto sink = dyn_cast<TransposeOp>(use.getOwner()))
      sink.setPermutation(permuted(inverted(order), sink.getPermutation()));
    else if (PortAttr port = portOf(use))
      model.setResultAttr(use.getOperandNumber(), portAttrName,
                          reordered(port, order));
    else if (!worksInAnyOrder(use.getOwner()))
      others.push_back(&use);
  value.setType(permutedType(value, order));
  for (OpOperand *use : others) {
    OpBuilder builder(use->getOwner());
    use->set(transpose(builder, value, inverted(order)));
  }
}

void TensorRegion::takeBestOrder() {
  std::set<Shape> candidates;
  for (Value value : values) {
    if (formatOf(value).isPower())
      return;
    if (auto source = value.getDefiningOp<TransposeOp>())
      candidates.insert(inverted(source.getPermutation()));
    for (Operation *user : value.getUsers())
      if (auto sink = dyn_cast<TransposeOp>(user))
        candidates.emplace(sink.getPermutation());
  }
  Shape best = identityOrder(shapeOf(values[0]).size());
  int64_t least = elementsMoved(best);
  // Each candidate costs a walk of the region. 24 covers every order of 4 axes.
  constexpr size_t mostCandidates = 24;
  for (const Shape &order : candidates | std::views::take(mostCandidates))
    if (int64_t moved = elementsMoved(order); moved < least) {
      best = order;
      least = moved;
    }
  if (!llvm::is_sorted(best))
    for (Value value : values)
      reorderUses(reorderSource(value, best), best);
}

static void reorderRegions(func::FuncOp model) {
  DenseSet<Value> seen;
  for (TransposeOp op : llvm::to_vector(model.getOps<TransposeOp>()))
    for (Value seed : {Value(op.getInput()), Value(op.getResult())})
      if (!isConstant(seed) && !seen.contains(seed)) {
        TensorRegion region(model, seed);
        seen.insert_range(region.getValues());
        region.takeBestOrder();
      }
  model.setType(
      FunctionType::get(model.getContext(), model.front().getArgumentTypes(),
                        model.front().getTerminator()->getOperandTypes()));
}

namespace {
struct CancelTransposes : npu::impl::CancelTransposesBase<CancelTransposes> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model))
      return signalPassFailure();
    reorderRegions(*model);
    RewritePatternSet patterns(&getContext());
    patterns.add(transposeToReshape);
    applyOnceEach(*model, std::move(patterns));
  }
};
} // namespace
