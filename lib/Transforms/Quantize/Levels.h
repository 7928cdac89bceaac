// The formats that each group may take, and the noise of each.
#pragma once

#include "Groups.h"

namespace npu::quantizer {

/// Fills in the groups' levels, from histograms over all samples.
llvm::Error chooseLevels(const Job &job, const Interpreter &interpreter,
                         const Profile &profile,
                         llvm::MutableArrayRef<Group> groups);

} // namespace npu::quantizer
