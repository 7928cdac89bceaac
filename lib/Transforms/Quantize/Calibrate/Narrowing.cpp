// Large values are harmless until a difference takes most of them away. Then
// their rounding errors show, which the gradients tell.
#include "Calibrate/Narrowing.h"

#include "npu/Support/Error.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static double noiseOf(Value value, const TensorProfile &tensor) {
  // A step of float32 is 2^-23 to 2^-24 of a value, and an error within it has
  // a twelfth of its square.
  constexpr double relativeNoise = 0x1p-47 / 12;
  bool isExact = tensor.isWhole && tensor.peak() < 0x1p24F;
  bool isRounded = holdsFloats(value)
                       ? !isMovement(value.getDefiningOp())
                       : llvm::any_of(value.getUsers(), [](Operation *user) {
                           return llvm::any_of(user->getResults(), holdsFloats);
                         });
  return isRounded && !isExact
             ? relativeNoise * llvm::sum_of(tensor.relativeSensitivity)
             : 0;
}

/// In the model's order, so that sums do not depend on addresses.
static SmallVector<std::pair<double, Value>>
noisesOf(const QuantizeContext &context, const Profile &profile) {
  SmallVector<std::pair<double, Value>> noises;
  if (context.narrowsFloat64())
    for (Value value : valuesIn(context.body()))
      if (auto found = profile.tensors.find(value);
          found != profile.tensors.end())
        noises.emplace_back(noiseOf(value, found->second), value);
  return noises;
}

double quantizer::narrowingNoise(const QuantizeContext &context,
                                 const Profile &profile) {
  auto noises = noisesOf(context, profile);
  return llvm::sum_of(llvm::make_first_range(noises), 0.0);
}

llvm::Error quantizer::checkNarrowing(const QuantizeContext &context,
                                      const Profile &profile) {
  // The other half is for quantizing.
  constexpr double mostNoise = 0.5;
  double noise = narrowingNoise(context, profile);
  if (noise <= mostNoise)
    return llvm::Error::success();
  auto noises = noisesOf(context, profile);
  Value worst = llvm::max_element(noises, llvm::less_first())->second;
  return makeError(
      "the model computes in float64 and the machine in float32, which leaves "
      "the outputs about {0:f0} dB: {1} reaches {2}, and its last digits "
      "matter; subtract the offset before the model",
      Goal(context.options).db + decibels(1, noise), context.describe(worst),
      llvm::format("%.3g", profile.tensors.at(worst).peak()));
}

/// A difference of two tensors, or an offset under which float32 keeps fewer
/// than two decimals.
static bool mayCancel(ElementwiseOp op) {
  constexpr float largeOffset = 1e5;
  VectorOp kind = op.getKind();
  if (!holdsFloats(op) ||
      !llvm::is_contained({VectorOp::Add, VectorOp::Sub, VectorOp::MulAdd},
                          kind))
    return false;
  auto terms = op.getInputs().drop_front(kind == VectorOp::MulAdd ? 2 : 0);
  return (kind == VectorOp::Sub && llvm::none_of(terms, isConstant)) ||
         llvm::any_of(terms, [](Value term) {
           return isConstant(term) &&
                  peakOf(tensorOf(term).toFloats()) > largeOffset;
         });
}

LogicalResult
quantizer::checkUnmeasuredNarrowing(const QuantizeContext &context) {
  if (context.narrowsFloat64())
    for (auto op : context.body().getOps<ElementwiseOp>())
      if (mayCancel(op))
        return emitError(op.getLoc(),
                         "the model computes in float64 and the machine in "
                         "float32, where this difference may lose its digits; "
                         "give --calib DATA, so that the loss can be measured");
  return success();
}
