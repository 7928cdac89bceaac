// Which stage a module is at, and --npu-verify-stage.
#include "npu/Dialect/Calib/Calib.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Driver/Pipeline.h"
#include "npu/Support/Tool.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace npu {

#define GEN_PASS_DEF_VERIFYSTAGEPASS
#include "npu/Passes/Driver.h.inc"

static bool isIsa(Operation *op) {
  return isa_and_present<Isa::IsaDialect>(op->getDialect());
}

static bool isQuantized(Type type) {
  return isa<FixedType, FixedTermsType, PowerType>(getElementTypeOrSelf(type));
}

static bool isVirtualBuffer(Operation *op) {
  auto buffer = dyn_cast<Isa::BufferOp>(op);
  return buffer && !buffer.getAddressAttr();
}

/// The first operator within the module of which something holds, or null.
static Operation *findOperator(ModuleOp module,
                               function_ref<bool(Operation *)> holds) {
  Operation *found = nullptr;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    found = holds(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

Stage stageOf(ModuleOp module) {
  if (findOperator(module, isIsa))
    return Stage::Isa;
  auto readsQuantized = [](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), isQuantized);
  };
  return isPlanned(module) || findOperator(module, readsQuantized)
             ? Stage::Quantized
             : Stage::Float;
}

static bool isLegalWhenQuantized(Operation *op) {
  auto product = dyn_cast<ProductOpInterface>(op);
  return (!product || isQuantized(product.getWeights().getType())) &&
         llvm::none_of(op->getDiscardableAttrs(), [](NamedAttribute attribute) {
           return isa_and_present<calib::CalibDialect>(
               attribute.getNameDialect());
         });
}

static LogicalResult verifyStage(ModuleOp module, Stage stage) {
  if (stage != Stage::Isa && !isPlanned(module) && failed(getModel(module)))
    return failure();
  Operation *illegal = findOperator(module, [&](Operation *op) {
    return stage == Stage::Isa
               ? !isIsa(op) || isVirtualBuffer(op)
               : stage == Stage::Quantized && !isLegalWhenQuantized(op);
  });
  if (illegal)
    return illegal->emitOpError()
           << "is not legal after the " << nameOf(stage) << " stage";
  return success();
}

namespace {
struct VerifyStagePass : impl::VerifyStagePassBase<VerifyStagePass> {
  using Base::Base;

  void runOnOperation() override {
    Stage stage{};
    if (llvm::Error error = parseFlag("stage", stageName, stage)) {
      getOperation().emitError(toString(std::move(error)));
      return signalPassFailure();
    }
    for (ModuleOp entry : entriesOf(getOperation()))
      if (failed(verifyStage(entry, stage)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace npu
