// How large sums get, and how large the accumulators let operands be (N8).
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// The largest magnitude that an accumulator holds.
double accumulatorLimit(const Target &target);

/// The most that the terms of one filter add up to, all taken as positive, in
/// units of unitExponent(). No part of a sum exceeds this times the largest
/// input. Terms with their own scales have their own sums.
double heaviestFilter(const Tensor &weights, int64_t depth, bool hasTermScales);

/// The largestInteger() that each operand of a float product may have.
/// Constant power weights are narrowed later, to whatever the input leaves.
struct OperandLimits {
  double input, weights;
};
OperandLimits operandLimits(const QuantizeContext &context,
                            ProductOpInterface op);

/// What a float product's sums may reach in the narrowest formats that are
/// still accurate.
double leastSum(const QuantizeContext &context, ProductOpInterface op);

} // namespace npu::quantizer
