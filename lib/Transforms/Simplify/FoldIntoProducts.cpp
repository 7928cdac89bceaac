// Folds scales, biases, clamps and padding into convolutions and matmuls.
#include "Rewriting.h"
#include "npu/Transforms/Simplify.h"

#include <cmath>

namespace npu {
#define GEN_PASS_DEF_FOLDINTOPRODUCTS
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;

/// A finite value for each channel, unless the constant varies otherwise.
static std::optional<std::vector<float>>
perChannel(Value constant, int64_t channels, float absent) {
  std::optional<float> splat = constant ? splatOf(constant) : absent;
  if (!splat && elementCount(shapeOf(constant).drop_back()) != 1)
    return std::nullopt;
  std::vector<float> values = splat ? std::vector{*splat} : floatsOf(constant);
  values.resize(channels, values[0]);
  if (!llvm::all_of(values, [](float x) { return std::isfinite(x); }))
    return std::nullopt;
  return values;
}

/// Whether one float can do the work of two factors.
static bool canMerge(float a, float b) {
  return a == 0 || b == 0 || std::isnormal(a * b);
}

namespace {
/// A product's scale and bias, while they are being changed.
struct OutputStage {
  ProductOpInterface op;
  std::vector<float> scale = floatsOf(op.getScale());
  std::vector<float> bias = floatsOf(op.getBias());

  bool foldOperandFactor(OpOperand &operand);
  bool foldUser();
  void store();
};
} // namespace

bool OutputStage::foldOperandFactor(OpOperand &operand) {
  OpOperand *use = &operand;
  while (use->get().hasOneUse() &&
         isa_and_present<ReshapeOp, TransposeOp>(use->get().getDefiningOp()))
    use = &use->get().getDefiningOp()->getOpOperand(0);
  std::optional<Affine> affine = Affine::matchInner(use->get());
  std::optional<float> factor = affine ? affine->factor() : std::nullopt;
  if (!factor || !std::isnormal(*factor) ||
      !llvm::all_of(scale, std::bind_front(canMerge, *factor)))
    return false;
  for (float &channel : scale)
    channel *= *factor;
  use->set(affine->input);
  eraseIfDead(affine->op);
  return true;
}

bool OutputStage::foldUser() {
  if (!op->hasOneUse() || op.getClamp() != Clamp())
    return false;
  auto user = dyn_cast<ElementwiseOp>(*op->user_begin());
  std::optional<Affine> affine = user ? Affine::match(user) : std::nullopt;
  if (!affine)
    return false;
  auto factors = perChannel(affine->scale, std::ssize(scale), 1);
  auto terms = perChannel(affine->offset, std::ssize(scale), 0);
  if (!factors || !terms || !llvm::equal(scale, *factors, canMerge))
    return false;
  for (auto [own, added, factor, term] :
       llvm::zip(scale, bias, *factors, *terms)) {
    own *= factor;
    added = std::fma(added, factor, term);
  }
  op.setClamp(user.getClamp());
  user->replaceAllUsesWith(op);
  user.erase();
  return true;
}

void OutputStage::store() {
  auto constant = [&](ArrayRef<float> values) {
    return Constants(op).of(Tensor::fromFloats(std::ssize(values), values));
  };
  op->setOperands(
      {op.getInput(), op.getWeights(), constant(scale), constant(bias)});
}

static void foldPadding(ConvOp op) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || !pad.getValue().isZero())
    return;
  ArrayRef<int64_t> low = pad.getLow(), high = pad.getHigh(),
                    own = op.getPads();
  if (low[0] + high[0] + low[3] + high[3] != 0)
    return;
  op.setPads(
      {own[0] + low[1], own[1] + low[2], own[2] + high[1], own[3] + high[2]});
  op.getInputMutable().assign(pad.getInput());
  eraseIfDead(pad);
}

static void foldIntoProducts(func::FuncOp model) {
  for (auto op : llvm::to_vector(model.getOps<ProductOpInterface>())) {
    if (!isFloat(op.getInput()) || !isConstant(op.getScale()) ||
        !isConstant(op.getBias()))
      continue;
    if (auto conv = dyn_cast<ConvOp>(*op))
      foldPadding(conv);
    OutputStage stage{op};
    bool changed = false;
    while (stage.foldOperandFactor(op->getOpOperand(0)) ||
           stage.foldOperandFactor(op->getOpOperand(1)) || stage.foldUser())
      changed = true;
    if (changed)
      stage.store();
  }
}

namespace {
struct FoldIntoProducts : npu::impl::FoldIntoProductsBase<FoldIntoProducts> {
  void runOnOperation() override {
    if (failed(rewriteModel(getOperation(), foldIntoProducts)))
      signalPassFailure();
  }
};
} // namespace
