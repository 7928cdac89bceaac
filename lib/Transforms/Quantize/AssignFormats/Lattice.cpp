#include "AssignFormats/Lattice.h"

#include <set>

using namespace npu;
using namespace npu::quantizer;

std::optional<Lattice> quantizer::findLattice(llvm::ArrayRef<Inputs> samples,
                                              unsigned input) {
  // A few values lie on some lattice by chance.
  constexpr size_t fewestValues = 16, mostValues = 256;
  // As a share of a step. It allows for data that went through float16.
  constexpr double tolerance = 0.1;
  std::set<double> values;
  for (const Inputs &sample : samples)
    for (float value : sample[input].toFloats())
      if (!std::isfinite(value) ||
          (values.insert(value).second && values.size() > mostValues))
        return std::nullopt;
  if (values.size() < fewestValues)
    return std::nullopt;
  double first = *values.begin(), width = *values.rbegin() - first;
  for (size_t steps = values.size() - 1; steps < mostValues; ++steps) {
    double step = width / static_cast<double>(steps);
    if (llvm::all_of(values, [&](double value) {
          return std::abs(std::remainder(value - first, step)) <
                 tolerance * step;
        }))
      return Lattice{first, step, static_cast<int>(steps)};
  }
  return std::nullopt;
}
