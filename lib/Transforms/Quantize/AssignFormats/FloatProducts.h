// Small products that no format of the matrix unit can hold. They run in float
// on the vector unit instead (U6).
#pragma once

#include "AssignFormats/Planner.h"

namespace npu::quantizer {

/// The fewest products without whose noise a plan would meet the goal, given
/// that it has `miss` times the noise allowed. None if they are not small, or
/// if the user limited the formats. Nor if the plan would meet the default
/// goal: a strict one is no reason to leave the array idle.
std::vector<ProductOpInterface>
chooseFloatProducts(const QuantizeContext &context, const Choices &choices,
                    const FormatPlan &plan, double miss);

/// Rewrites a product of floats as elementwise products and their sums.
void moveToVectorUnit(ProductOpInterface op);

} // namespace npu::quantizer
