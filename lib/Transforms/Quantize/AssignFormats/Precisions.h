// The formats that each group may take, and the noise of each.
#pragma once

#include "AssignFormats/Groups.h"

namespace npu::quantizer {

/// Fills in the groups' precisions, from histograms over all samples.
llvm::Error listPrecisions(const QuantizeContext &context,
                           const Interpreter &interpreter,
                           llvm::ArrayRef<Inputs> held, const Profile &profile,
                           llvm::MutableArrayRef<FormatGroup> groups);

} // namespace npu::quantizer
