// Tells whether two graphs are one model at two sizes.
#include "Graph.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace npu;
using namespace npu::entries;

std::optional<Word> entries::splatWordOf(Value value) {
  ConstantOp constant = constantOf(value);
  if (!constant || !isa<SplatElementsAttr>(constant.getValue()))
    return std::nullopt;
  return constant.getTensor().words.front();
}

void entries::setConstant(OpOperand &use, const Tensor &tensor) {
  OpBuilder builder(use.getOwner());
  use.set(Origin(use.get()).create<ConstantOp>(builder, tensor));
}

void entries::eraseUnusedConstants(func::FuncOp model) {
  for (ConstantOp op : llvm::make_early_inc_range(model.getOps<ConstantOp>()))
    if (op->use_empty())
      op.erase();
}

std::vector<Operation *> npu::stepsOf(ModuleOp module) {
  std::vector<Operation *> steps;
  for (Operation &op : functionOf(module).front())
    if (!isa<ConstantOp>(op))
      steps.push_back(&op);
  return steps;
}

static bool haveLikeTypes(Value a, Value b) {
  return getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
         shapeOf(a).size() == shapeOf(b).size();
}

static bool haveLikeAttributes(Operation *a, Operation *b) {
  static constexpr std::array followingShapes = {
      "offsets", "low",   "high",        "pads",    "kernel",
      "strides", "scale", "source_macs", "lengths", "message"};
  return llvm::all_of(a->getName().getAttributeNames(), [&](StringAttr name) {
    Attribute own = a->getAttr(name), other = b->getAttr(name);
    return own == other ||
           (own && other && llvm::is_contained(followingShapes, name.strref()));
  });
}

static bool areLikePorts(const Port &a, const Port &b) {
  return a.name == b.name && a.permutation == b.permutation;
}

Operation *npu::findUnlike(ModuleOp a, ModuleOp b) {
  func::FuncOp first = functionOf(a), second = functionOf(b);
  if (!llvm::equal(getInputPorts(first), getInputPorts(second), areLikePorts))
    return first;
  IRMapping twins;
  twins.map(first.getArguments(), second.getArguments());
  auto areTwins = [&](Value own, Value other) {
    return haveLikeTypes(own, other) &&
           (constantOf(own) ? constantOf(other) != nullptr
                            : twins.lookup(own) == other);
  };
  // Each ends in its return, so the shorter differs there at the latest.
  for (auto [own, other] : llvm::zip(stepsOf(a), stepsOf(b))) {
    if (own->getName() != other->getName() ||
        !llvm::equal(own->getOperands(), other->getOperands(), areTwins) ||
        !llvm::equal(own->getResults(), other->getResults(), haveLikeTypes) ||
        !haveLikeAttributes(own, other))
      return own;
    twins.map(own->getResults(), other->getResults());
  }
  if (!llvm::equal(getOutputPorts(first), getOutputPorts(second), areLikePorts))
    return first.front().getTerminator();
  return nullptr;
}
