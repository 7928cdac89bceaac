// The header of a `.npu` file, which is the same in every format version.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace npu {

inline constexpr uint32_t formatVersion = 2;
/// `SNPU`, then the format version and the payload's length and CRC-32.
inline constexpr size_t envelopeBytes = 16;

/// The payload, with the header before it.
std::vector<uint8_t> seal(llvm::ArrayRef<uint8_t> payload);

struct Unsealed {
  uint32_t version;
  llvm::ArrayRef<uint8_t> payload;
};

/// Of a file that is whole, unaltered, and of this format version or an
/// earlier.
llvm::Expected<Unsealed> unseal(llvm::ArrayRef<uint8_t> file);

} // namespace npu
