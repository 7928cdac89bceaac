// What --npu-calibrate learns, as attributes of the model.
#pragma once

#include "Calibrate/Profile.h"

namespace npu::quantizer {

/// The context's lists of samples, and all of the profile.
void recordCalibration(const QuantizeContext &context, const Profile &profile);
/// The tensors' profiles alone, for a pass that has changed them.
void recordTensors(const QuantizeContext &context, const Profile &profile);

/// Fills in the context's lists of samples, and gives the profile; or a
/// diagnostic.
mlir::FailureOr<Profile> readCalibration(QuantizeContext &context);

/// Runs a rewrite of the model's channels that keeps the profile true. Only a
/// fit gains by one, so with too few samples to fit to it does nothing.
mlir::LogicalResult rewriteChannels(
    QuantizeContext &context,
    llvm::function_ref<void(const QuantizeContext &, Profile &)> rewrite);

} // namespace npu::quantizer
