// Inputs such as pixels, which were whole numbers before someone scaled them.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// The values `first + n * step`, for `n` from 0 to `steps`.
struct Lattice {
  double first, step;
  int steps;
};

/// The lattice of at most 256 values on which an input lies in all samples.
std::optional<Lattice> findLattice(llvm::ArrayRef<Inputs> samples,
                                   unsigned input);

} // namespace npu::quantizer
