// Activations, and the piecewise-linear functions that could replace them (U9).
#pragma once

#include "Calibrate/Profile.h"
#include "Common/TensorBatch.h"

namespace npu::quantizer {

/// The longest runs of operators that are a function of one tensor, where an
/// error in that function would only be noise in some later product.
std::vector<Activation> findActivations(const QuantizeContext &context,
                                        const Profile &profile);

/// A table that the plan may take, and what it would lose and save.
struct TableOption {
  Tabulated table;
  double noise = 0, savedCycles = 0;
};

/// For each activation that a table follows closely over all numbers, so that
/// no unseen input can leave it. The noise is measured on some of `inputs`.
std::vector<TableOption> listTables(const QuantizeContext &context,
                                    const Interpreter &interpreter,
                                    llvm::ArrayRef<Inputs> inputs,
                                    const Profile &profile);

} // namespace npu::quantizer
