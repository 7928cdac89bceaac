// Notes on one graph how the others differ, so that only it need be quantized.
#include "Graph.h"

using namespace mlir;
using namespace npu;
using namespace npu::entries;

/// An array with the variant that `make` gives for each of `twins`.
static ArrayAttr variantsOf(MLIRContext *context, const auto &twins,
                            auto make) {
  SmallVector<Attribute> all;
  for (const auto &twin : twins) {
    auto [value, changes] = make(twin);
    all.push_back(VariantAttr::get(
        context, DenseI64ArrayAttr::get(context, shapeOf(value)),
        changes.empty() ? nullptr : changes.getDictionary(context)));
  }
  return ArrayAttr::get(context, all);
}

static std::pair<Value, NamedAttrList> changing(Value value, StringRef name,
                                                Attribute attribute) {
  NamedAttrList changes;
  changes.set(name, attribute);
  return {value, changes};
}

static LogicalResult recordConstant(OpOperand &use, ArrayRef<Value> twins) {
  ConstantOp constant = constantOf(use.get());
  if (llvm::all_of(twins, [&](Value twin) {
        return constantOf(twin).getValue() == constant.getValue();
      }))
    return success();
  Operation *user = use.getOwner();
  // A scale or a bias of one value is given its size when an entry is made.
  if (isa<ProductOpInterface>(user) && use.getOperandNumber() > 1) {
    std::optional<Word> word = splatWordOf(constant);
    if (word && llvm::all_of(twins, [&](Value twin) {
          return splatWordOf(twin) == word;
        }))
      return success();
  }
  if (isa<ProductOpInterface>(user) &&
      use.getOperandNumber() > (isa<ConvOp>(user) ? 0 : 1))
    return emitError(user->getLoc())
           << "its weights depend on a size that --dim names, so entry points "
              "cannot share them; compile each size on its own";
  OpBuilder builder(user);
  auto shield =
      Origin(constant).create<ReshapeOp>(builder, constant.getType(), constant);
  shield->setAttr(variantsAttrName,
                  variantsOf(user->getContext(), twins, [](Value twin) {
                    return changing(twin, "value", constantOf(twin).getValue());
                  }));
  use.set(shield);
  return success();
}

static LogicalResult recordStep(Operation *op, ArrayRef<Operation *> twins) {
  auto variantOf = [&](Operation *twin) {
    NamedAttrList changes;
    for (StringAttr name : op->getName().getAttributeNames())
      if (twin->getAttr(name) != op->getAttr(name))
        changes.set(name, twin->getAttr(name));
    return std::pair(Value(twin->getResult(0)), changes);
  };
  auto differs = [&](Operation *twin) {
    return twin->getOperandTypes() != op->getOperandTypes() ||
           twin->getResultTypes() != op->getResultTypes() ||
           !variantOf(twin).second.empty();
  };
  if (op->getNumResults() > 0 && llvm::any_of(twins, differs))
    op->setAttr(variantsAttrName,
                variantsOf(op->getContext(), twins, variantOf));
  for (OpOperand &use : op->getOpOperands())
    if (constantOf(use.get()) &&
        failed(recordConstant(use,
                              llvm::map_to_vector(twins, [&](Operation *twin) {
                                return twin->getOperand(use.getOperandNumber());
                              }))))
      return failure();
  return success();
}

LogicalResult npu::recordVariants(ModuleOp module, ArrayRef<ModuleOp> graphs,
                                  ArrayRef<EntryPoint> entries) {
  MLIRContext *context = module.getContext();
  auto others = llvm::map_to_vector(graphs, stepsOf);
  for (auto [n, op] : llvm::enumerate(stepsOf(module)))
    if (failed(
            recordStep(op, llvm::map_to_vector(others, [n](const auto &steps) {
                         return steps[n];
                       }))))
      return failure();

  func::FuncOp model = functionOf(module);
  auto twins = llvm::map_to_vector(graphs, functionOf);
  for (unsigned n : llvm::seq(model.getNumArguments()))
    model.setArgAttr(n, variantsAttrName,
                     variantsOf(context, twins, [n](func::FuncOp twin) {
                       return changing(twin.getArgument(n), portAttrName,
                                       twin.getArgAttr(n, portAttrName));
                     }));
  for (unsigned n : llvm::seq(model.getNumResults()))
    model.setResultAttr(
        n, variantsAttrName, variantsOf(context, twins, [n](func::FuncOp twin) {
          return changing(twin.front().getTerminator()->getOperand(n),
                          portAttrName, twin.getResultAttr(n, portAttrName));
        }));
  auto list = llvm::map_to_vector(entries, [&](const EntryPoint &entry) {
    return Attribute(EntryAttr::get(context, entry));
  });
  module->setAttr(entriesAttrName, ArrayAttr::get(context, list));
  return success();
}
