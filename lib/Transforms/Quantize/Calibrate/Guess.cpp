// Timing depends on the data only through which tensors must stay in float.
#include "Calibrate/Guess.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

bool quantizer::shouldGuess(const QuantizeContext &context) {
  // A smaller model runs in no time, and its golden vectors are the better
  // for it.
  constexpr double quickWork = 2e9;
  return context.options.timingOnly && context.work() > quickWork;
}

/// A mask's infinities last until an exponential or a product.
static bool mayBeInfinite(Value value, const Profile &profile) {
  Operation *op = value.getDefiningOp();
  auto elementwise = dyn_cast_if_present<ElementwiseOp>(op);
  if (!op || isa<ProductOpInterface>(op) ||
      (elementwise && elementwise.getKind() == VectorOp::Exp))
    return false;
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return holdsFloats(operand) &&
           (isConstant(operand) ? !allFinite(tensorOf(operand).toFloats())
                                : !profile.tensors.at(operand).isFinite);
  });
}

static bool mayBeNegative(Value value, const Profile &profile) {
  Operation *op = value.getDefiningOp();
  if (auto clamped = dyn_cast_if_present<ClampedOpInterface>(op);
      clamped && clamped.getClamp().low >= 0)
    return false;
  auto passed = isa_and_present<PoolOp, ReshapeOp, TransposeOp, SliceOp>(op)
                    ? profile.tensors.find(op->getOperand(0))
                    : profile.tensors.end();
  return passed == profile.tensors.end() || passed->second.hasNegatives;
}

Profile quantizer::guessProfile(const QuantizeContext &context) {
  Profile profile;
  auto add = [&](Value value, const TensorProfile &sample) {
    TensorProfile &tensor = profile.tensors[value];
    tensor.addSample(sample);
    tensor.sensitivity.assign(tensor.peaks.size(), 1);
    tensor.relativeSensitivity = tensor.powers = tensor.sensitivity;
    if (value.getDefiningOp<ProductOpInterface>())
      tensor.sumSensitivity = tensor.coherentSensitivity = tensor.sensitivity;
  };
  for (Value value : valuesIn(context.body())) {
    if (isConstant(value) || !holdsFloats(value))
      continue;
    int64_t channels = channelsOf(value);
    TensorProfile sample =
        TensorProfile::of(std::vector(channels, guessedPeak), channels);
    sample.hasNegatives = mayBeNegative(value, profile);
    sample.isWhole = false;
    sample.isFinite = !mayBeInfinite(value, profile);
    add(value, sample);
  }
  for (ProductOpInterface op : context.products())
    for (OpOperand &use : tensorOperands(op))
      if (Value value = use.get(); isConstant(value))
        add(value,
            TensorProfile::of(tensorOf(value).toFloats(), channelsOf(value)));

  profile.criteria = listCriteria(context);
  for (Criterion &criterion : profile.criteria)
    criterion.parts = Parts::whole({{guessedPeak}});
  profile.states = declaredStates(context);
  return profile;
}
