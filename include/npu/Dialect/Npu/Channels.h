// How the quantizer changed the channels of a tensor inside a model, so that
// the source model's tensor can be had back. All are attributes of its
// operator.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace npu {

/// The factor on each of the source model's channels.
inline constexpr llvm::StringLiteral channelGainsAttrName = "npu.channel_gains";
/// For each channel, which of the source model's it is.
inline constexpr llvm::StringLiteral channelOrderAttrName = "npu.channel_order";
/// A gain and then an offset on all channels, after the above.
inline constexpr llvm::StringLiteral storedAsAttrName = "npu.stored_as";

} // namespace npu
