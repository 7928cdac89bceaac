// Reads the file that a tool is given.
#include "npu/Driver/Input.h"
#include "npu/Support/Error.h"
#include "npu/Support/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace npu {

constexpr int maxNesting = 1000;
/// Of Protocol Buffers and of FlatBuffers alike.
constexpr uint64_t maxBinaryBytes = uint64_t{2} << 30;

static bool isNestedTooDeeply(StringRef text) {
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth <= maxNesting; ++at) {
    StringRef rest = text.substr(at);
    if (rest[0] == '"') // MLIR prints a quote within a string as \22.
      at += rest.drop_front().split('"').first.size() + 1;
    else if (rest.starts_with("//"))
      at += rest.split('\n').first.size();
    else if (rest.starts_with("->"))
      ++at;
    else if (StringRef("([{<").contains(rest[0]))
      ++depth;
    else if (StringRef(")]}>").contains(rest[0]))
      depth = std::max(depth - 1, 0);
  }
  return depth > maxNesting;
}

Expected<std::unique_ptr<MemoryBuffer>> readInput(StringRef path) {
  if (uint64_t size = 0; !path.ends_with_insensitive(".mlir") &&
                         !path.ends_with_insensitive(".mlirbc") &&
                         !sys::fs::file_size(path, size) &&
                         size > maxBinaryBytes)
    return makeError("{0}: the file is past the limit of 2 GiB", path);
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return makeError("{0}: {1}", path, file.getError().message());
  StringRef bytes = (*file)->getBuffer();
  bool isText = !bytes.contains('\0') && json::isUTF8(bytes);
  if (isText && isNestedTooDeeply(bytes))
    return makeError("{0}: brackets are nested past the limit of {1}", path,
                     maxNesting);
  if (bytes.consume_front(byteOrderMark))
    return MemoryBuffer::getMemBufferCopy(bytes,
                                          (*file)->getBufferIdentifier());
  return std::move(*file);
}

} // namespace npu
