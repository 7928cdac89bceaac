// --npu-make-entries: gives a copy of the model the shapes of each entry point.
#include "Graph.h"

#include "mlir/IR/Verifier.h"

namespace npu {
#define GEN_PASS_DEF_MAKEENTRIES
#include "npu/Passes/Entries.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::entries;

/// Null if there is none for this entry point.
static VariantAttr pick(Attribute variants, size_t entry) {
  auto all = cast_if_present<ArrayAttr>(variants);
  return all && entry < all.size() ? cast<VariantAttr>(all[entry]) : nullptr;
}

static Attribute changeOf(VariantAttr variant, StringRef name) {
  return variant && variant.getChanges() ? variant.getChanges().get(name)
                                         : nullptr;
}

/// For an operator that has no variants. An axis that it kept from an operand
/// takes the size that it now has there.
static Shape followOperands(Operation *op, Operation *original) {
  ArrayRef<int64_t> old = shapeOf(original->getResult(0));
  Shape shape(old);
  size_t axes = shape.size() - (isa<ReduceOp, ProductOpInterface>(op) ? 1 : 0);
  for (auto [before, now] :
       llvm::zip(original->getOperands(), op->getOperands()))
    for (size_t axis = 0; axis < axes && shapeOf(now).size() == old.size();
         ++axis)
      if (shapeOf(before)[axis] == old[axis] && shapeOf(now)[axis] != old[axis])
        shape[axis] = shapeOf(now)[axis];
  return shape;
}

/// A constant of one value may have been given the length of a free axis.
static void resizeSplats(Operation *op) {
  ArrayRef<int64_t> result = shapeOf(op->getResult(0));
  bool isProduct = isa<ProductOpInterface>(op);
  for (OpOperand &use : op->getOpOperands().drop_front(isProduct ? 2 : 0)) {
    Shape shape(shapeOf(use.get()));
    if (shape.empty() || shape.back() == result.back() ||
        (!isProduct && shape.back() == 1))
      continue;
    shape.back() = isProduct ? result.back() : 1;
    if (std::optional<Word> word = splatWordOf(use.get()))
      setConstant(use, {shape, formatOf(use.get()),
                        std::vector<Word>(elementCount(shape), *word)});
  }
}

static void resize(Operation *op, Operation *original, size_t entry) {
  VariantAttr variant = pick(op->removeAttr(variantsAttrName), entry);
  Value result = op->getResult(0);
  setShape(result, variant ? Shape(variant.getShape().asArrayRef())
                           : followOperands(op, original));
  for (StringAttr name : op->getName().getAttributeNames())
    if (Attribute changed = changeOf(variant, name))
      op->setAttr(name, changed);
  if (auto value =
          dyn_cast_if_present<ElementsAttr>(changeOf(variant, "value"));
      value && isa<ReshapeOp>(op)) {
    OpBuilder builder(op);
    op->setOperand(
        0, Origin(op).create<ConstantOp>(builder, result.getType(), value));
  }
  if (isa<ProductOpInterface, ElementwiseOp>(op))
    resizeSplats(op);
}

static void resizePorts(func::FuncOp model, size_t entry) {
  for (auto [n, argument] : llvm::enumerate(model.getArguments()))
    if (VariantAttr variant =
            pick(model.removeArgAttr(n, variantsAttrName), entry)) {
      setShape(argument, variant.getShape());
      if (Attribute port = changeOf(variant, portAttrName))
        model.setArgAttr(n, portAttrName, port);
    }
  auto name = StringAttr::get(model.getContext(), variantsAttrName);
  for (unsigned n : llvm::seq(model.getNumResults()))
    if (Attribute port = changeOf(pick(model.removeResultAttr(n, name), entry),
                                  portAttrName))
      model.setResultAttr(n, portAttrName, port);
}

/// A harm is a share of the noise that the first output may have in all, so it
/// counts for more where that is smaller.
static void resizeTolerances(ModuleOp module, func::FuncOp original) {
  func::FuncOp model = functionOf(module);
  auto sizeOf = [](func::FuncOp own) {
    return own.getNumResults() == 0
               ? 1.0F
               : static_cast<float>(elementCount(getOutputPorts(own)[0].shape));
  };
  float gain = sizeOf(original) / sizeOf(model);
  std::vector<Tolerance> tolerances = getTolerances(module);
  for (Tolerance &tolerance : tolerances)
    for (float &harm : tolerance.harms)
      harm = std::min(harm * gain, std::numeric_limits<float>::max());
  // An input's harms are by channel, which a free last axis has none of.
  for (auto [port, before, now] : llvm::zip(
           getInputPorts(model), original.getArguments(), model.getArguments()))
    for (Tolerance &tolerance : tolerances)
      if (tolerance.isInput && tolerance.name == port.name &&
          shapeOf(before).take_back() != shapeOf(now).take_back())
        tolerance.harms = {llvm::sum_of(tolerance.harms) /
                           static_cast<float>(tolerance.harms.size())};
  setTolerances(module, tolerances);
}

OwningOpRef<ModuleOp> npu::makeEntry(ModuleOp module, size_t entry,
                                     IRMapping &copies) {
  OwningOpRef<ModuleOp> result = cast<ModuleOp>(module->clone(copies));
  auto all = cast<ArrayAttr>(result.get()->removeAttr(entriesAttrName));
  result.get()->setAttr(entryAttrName, all[entry]);
  func::FuncOp model = functionOf(*result);
  resizePorts(model, entry);
  for (Operation *op : stepsOf(module))
    if (op->getNumResults() > 0)
      resize(copies.lookup(op), op, entry);
  eraseUnusedConstants(model);
  updateType(model);
  resizeTolerances(*result, functionOf(module));

  ScopedDiagnosticHandler naming(module.getContext(), [&](Diagnostic &fault) {
    fault << ", in the entry point " << getEntryPoint(*result).name();
    return failure();
  });
  if (failed(verify(*result)) || failed(getModel(*result)))
    return nullptr;
  return result;
}

namespace {
struct MakeEntries : npu::impl::MakeEntriesBase<MakeEntries> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    size_t count = getPlannedEntries(module).size();
    if (count == 0)
      return markAllAnalysesPreserved();
    if (failed(getModel(module)))
      return signalPassFailure();
    std::vector<OwningOpRef<ModuleOp>> made;
    for (size_t entry : llvm::seq(count))
      if (IRMapping copies;
          !made.emplace_back(makeEntry(module, entry, copies)))
        return signalPassFailure();
    module.getBody()->clear();
    module->setAttrs(ArrayRef<NamedAttribute>());
    if (count == 1) {
      module->setAttrs(made[0].get()->getAttrDictionary());
      return module.getBodyRegion().takeBody(made[0]->getBodyRegion());
    }
    for (OwningOpRef<ModuleOp> &entry : made)
      module.push_back(entry.release());
  }
};
} // namespace
