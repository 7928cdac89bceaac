// Names random inputs, and draws their values.
#include "npu/Machine/RandomInput.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"

#include <cmath>
#include <numbers>
#include <random>

using namespace llvm;

namespace npu {

std::string randomInputName(Distribution distribution, StringRef layer) {
  return ("random." + nameOf(distribution) + "." + layer).str();
}

std::optional<Distribution> distributionOf(StringRef input) {
  for (Distribution each : {Distribution::Normal, Distribution::Uniform})
    if (input.starts_with(randomInputName(each, "")))
      return each;
  return std::nullopt;
}

// The C++ standard fixes the generator's bits, but not those of its
// distributions, so those are written here.
HostArray drawRandomInput(const Port &input, RandomState state) {
  std::seed_seq seeds{Lo_32(state.seed), Hi_32(state.seed),
                      Lo_32(state.inference), Hi_32(state.inference),
                      crc32(arrayRefFromStringRef(input.name))};
  std::mt19937 generator(seeds);
  // Of 24 bits, so that none rounds up to 1 as a float.
  auto uniform = [&] {
    return static_cast<double>(generator() >> 8) * 0x1p-24;
  };
  bool isNormal = distributionOf(input.name) == Distribution::Normal;
  std::vector<double> values(elementCount(input.shape));
  for (double &value : values) {
    value = uniform();
    // The Box-Muller transform.
    if (isNormal)
      value = std::sqrt(-2 * std::log(1 - value)) *
              std::cos(2 * std::numbers::pi * uniform());
  }
  return HostArray::from<double>(input.type, input.shape, values);
}

} // namespace npu
