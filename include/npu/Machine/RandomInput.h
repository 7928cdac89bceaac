// The inputs that stand for a model's random operators. The device has no
// generator, so the host fills them.
#pragma once

#include "npu/Machine/Port.h"

namespace npu {

/// The standard normal one, or the uniform one from 0 to below 1.
enum class Distribution : uint8_t { Normal, Uniform };
constexpr auto enumNames(Distribution) {
  return std::array{"normal", "uniform"};
}

/// Such an input is known by its name, `random.normal.LAYER` or
/// `random.uniform.LAYER`, so any host can tell it from the list of ports.
std::string randomInputName(Distribution distribution, llvm::StringRef layer);
/// Nothing for any other input.
std::optional<Distribution> distributionOf(llvm::StringRef input);

/// Where a run is in the sequence of values that a seed gives.
struct RandomState {
  uint64_t seed = 0;
  /// The number of inferences since the seed was set.
  uint64_t inference = 0;
};

/// The values of a random input. They depend on nothing but the arguments.
HostArray drawRandomInput(const Port &input, RandomState state);

} // namespace npu
