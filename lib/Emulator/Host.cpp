// Moves arrays between the host and DRAM, and checks them on the way in.
#include "Host.h"

#include "npu/Support/Error.h"

#include "llvm/Support/Endian.h"

using namespace npu;

/// Calls `visit(run, words)` for each packed run of a port.
static void forEachRun(const Binding &binding, const Memories &memories,
                       llvm::MutableArrayRef<Word> words, auto visit) {
  uint8_t *run = memories.at(binding.device, Memory::Dram, binding.address);
  // Runs that end on a byte join into one.
  bool joined = binding.runLength * binding.format.elementBits() % 8 == 0;
  size_t length = joined ? words.size() : binding.runLength;
  for (size_t first = 0; first < words.size(); first += length) {
    visit(run, words.slice(first, length));
    run += binding.format.bytesFor(length);
  }
}

llvm::Error npu::writeInput(const Binding &binding, const HostArray &array,
                            const Memories &memories, Simd simd) {
  size_t bytes = elementCount(array.shape) * byteWidth(array.type);
  if (array.bytes.size() != bytes)
    return makeError(
        "input '{0}' has {1} bytes, but its shape and type take {2}",
        binding.port.name, array.bytes.size(), bytes);
  Codec codec(binding.format, simd);
  llvm::Expected<std::vector<Word>> words =
      toDevice(binding.port, codec, array);
  if (!words)
    return words.takeError();
  forEachRun(binding, memories, *words,
             [&](uint8_t *run, llvm::ArrayRef<Word> part) {
               pack(binding.format, part, run);
             });
  return llvm::Error::success();
}

HostArray npu::readOutput(const Binding &binding, const Memories &memories,
                          Simd simd) {
  std::vector<Word> words(elementCount(binding.port.shape));
  forEachRun(binding, memories, words,
             [&](const uint8_t *run, llvm::MutableArrayRef<Word> part) {
               unpack(binding.format, run, 0, part);
             });
  return fromDevice(binding.port, Codec(binding.format, simd), words);
}

llvm::Error npu::readCheck(const Check &check, const Memories &memories) {
  if (llvm::support::endian::read32le(
          memories.at(check.device, Memory::Dram, check.address)) == 0)
    return llvm::createStringError(check.message);
  return llvm::Error::success();
}
