// What the user says of a model's sizes and states.
#pragma once

#include "npu/Numerics/HostArray.h"
#include "npu/Support/Flag.h"
#include "npu/Support/Wildcard.h"

namespace npu {

struct SizeOptions {
  /// Names may have `*`, here and in `states`. A later shape wins.
  std::vector<std::pair<std::string, Shape>> shapes;
  /// The sizes of free dimensions that each get an entry point, in order.
  std::vector<std::pair<std::string, Shape>> dims;
  std::vector<Feedback> states;
  /// The tokens that a growing cache has room for.
  std::optional<int64_t> context;

  bool empty() const {
    return shapes.empty() && dims.empty() && states.empty() && !context;
  }
  /// Those of `npu-compile`.
  std::vector<Flag> flags();
};

} // namespace npu
