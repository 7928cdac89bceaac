// The header of a `.npu` file.
#include "npu/Machine/Envelope.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"

#include <cstring>

using namespace npu;

namespace {

struct EnvelopeHeader {
  std::array<char, 4> magic = {'S', 'N', 'P', 'U'};
  llvm::support::ulittle32_t version{formatVersion}, length{0}, checksum{0};
};
static_assert(sizeof(EnvelopeHeader) == envelopeBytes);

} // namespace

std::vector<uint8_t> npu::seal(llvm::ArrayRef<uint8_t> payload) {
  EnvelopeHeader header;
  header.length = payload.size();
  header.checksum = llvm::crc32(payload);
  std::vector<uint8_t> file(envelopeBytes + payload.size());
  std::memcpy(file.data(), &header, envelopeBytes);
  llvm::copy(payload, file.begin() + envelopeBytes);
  return file;
}

llvm::Expected<Unsealed> npu::unseal(llvm::ArrayRef<uint8_t> file) {
  EnvelopeHeader header;
  if (!llvm::toStringRef(file).starts_with(
          {header.magic.data(), header.magic.size()}))
    return makeError("not a ShiftNPU binary; npu-compile makes one from a "
                     "model");
  if (file.size() < envelopeBytes)
    return makeError("the binary is truncated within its header; copy or "
                     "compile it again");
  std::memcpy(&header, file.data(), envelopeBytes);
  if (uint32_t version = header.version; version < 1 || version > formatVersion)
    return makeError("the binary has format version {0}, and this release "
                     "reads 1 to {1}; use a later release, or compile the "
                     "model again",
                     version, formatVersion);
  llvm::ArrayRef<uint8_t> payload = file.drop_front(envelopeBytes);
  if (payload.size() != header.length)
    return makeError("the binary is {0}: it has {1} bytes, and should have "
                     "{2}; copy or compile it again",
                     payload.size() < header.length ? "truncated" : "too long",
                     file.size(), envelopeBytes + header.length);
  if (llvm::crc32(payload) != header.checksum)
    return makeError("the binary is damaged: its checksum does not match; copy "
                     "or compile it again");
  return Unsealed{header.version, payload};
}
