// Rounding up, for numbers that are not negative.
#pragma once

#include <cstdint>

namespace npu {

constexpr int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t roundUp(int64_t a, int64_t b) { return ceilDiv(a, b) * b; }

} // namespace npu
