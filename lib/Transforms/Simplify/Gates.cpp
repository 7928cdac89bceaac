// Matches and rewrites SiLU and GELU.
#include "Gates.h"

#include "Rewriting.h"

#include <cmath>

using namespace mlir;

namespace npu::simplify {

using enum VectorOp;

/// A value as another one times a number.
static std::pair<Value, float> asMultiple(Value value) {
  if (std::optional<Affine> affine = Affine::match(value))
    if (std::optional<float> factor = affine->factor())
      return {affine->input, *factor};
  return {value, 1};
}

/// The `u` of `1 / (exp(u) + 1)`, if nothing else reads a step of that.
static Value exponentOfSigmoid(Value value) {
  auto step = [](Value result, VectorOp kind) {
    return result.hasOneUse() ? unclamped(result, kind) : nullptr;
  };
  ElementwiseOp quotient = step(value, Div);
  if (!quotient || splatOf(quotient.getOperand(0)) != 1)
    return {};
  ElementwiseOp sum = step(quotient.getOperand(1), Add);
  if (!sum || splatOf(sum.getOperand(1)) != 1)
    return {};
  ElementwiseOp power = step(sum.getOperand(0), Exp);
  return power ? power.getOperand(0) : Value();
}

LogicalResult gateByTanh(ElementwiseOp op, PatternRewriter &rewriter) {
  if (op.getKind() != Mul || !isFloat(op))
    return failure();
  for (unsigned side : {0, 1}) {
    Value u = exponentOfSigmoid(op.getOperand(side));
    if (!u || u.getType() != op.getType())
      continue;
    Value gated = op.getOperand(1 - side);
    auto [x, c] = asMultiple(u);
    if (x != gated && x != asMultiple(gated).first)
      continue;
    Origin sigmoid(op.getOperand(side));
    auto emit = [&](VectorOp kind, ValueRange operands) -> Value {
      return sigmoid.create<ElementwiseOp>(rewriter, op.getType(), kind,
                                           operands, nullptr);
    };
    Value slope =
        emit(Mul, {x, makeConstant(rewriter, op, scalarFor(op, -c / 2))});
    Value curve = emit(Tanh, slope);
    Value half = makeConstant(rewriter, op, scalarFor(op, 0.5));
    return replaceWith(rewriter, op, Mul,
                       {gated, emit(MulAdd, {curve, half, half})});
  }
  return failure();
}

LogicalResult shortenGate(ElementwiseOp op, PatternRewriter &rewriter) {
  if (op.getKind() != Mul || !isFloat(op))
    return failure();
  for (unsigned side : {0, 1}) {
    std::optional<Affine> gate = Affine::matchInner(op.getOperand(side));
    if (!gate || !gate->offset)
      continue;
    std::optional<float> a = splatOf(gate->offset);
    auto function = gate->input.getDefiningOp<ElementwiseOp>();
    if (!a || a != (gate->scale ? splatOf(gate->scale) : 1) || !function ||
        !llvm::is_contained({Tanh, Erf}, function.getKind()))
      continue;
    Value u = function.getOperand(0);
    auto [x, c] = asMultiple(u);
    auto [gated, b] = asMultiple(op.getOperand(1 - side));
    if (x != gated || u.getType() != op.getType() || !std::isnormal(*a * b / c))
      continue;
    Value shortened = Origin(op).create<ElementwiseOp>(
        rewriter, op.getType(), MulAdd, ValueRange{u, function, u}, nullptr);
    Value factor = makeConstant(rewriter, op, scalarFor(op, *a * b / c));
    return replaceWith(rewriter, op, Mul, {shortened, factor});
  }
  return failure();
}

} // namespace npu::simplify
