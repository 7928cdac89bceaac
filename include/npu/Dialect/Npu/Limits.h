// The size past which a tensor is refused, wherever it comes from.
#pragma once

#include <cstdint>

namespace npu {

inline constexpr int64_t maxTensorElements = int64_t{1} << 28;

} // namespace npu
