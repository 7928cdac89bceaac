// A decoder for each format. Each takes a whole file, and gives its first
// image.
#pragma once

#include "Picture.h"
#include "npu/Support/Error.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace npu {

llvm::Expected<Picture> decodeJpeg(llvm::MemoryBufferRef file);
llvm::Expected<Picture> decodePng(llvm::MemoryBufferRef file);
llvm::Expected<Picture> decodeWebp(llvm::MemoryBufferRef file);
llvm::Expected<Picture> decodeTiff(llvm::MemoryBufferRef file);
llvm::Expected<Picture> decodePnm(llvm::MemoryBufferRef file);
llvm::Expected<Picture> decodeBmpOrGif(llvm::MemoryBufferRef file);

inline llvm::Error undecodable(llvm::StringRef reason) {
  return makeError(
      "the image is damaged, or of a kind that cannot be read ({0})", reason);
}

inline llvm::Error cutShort() { return undecodable("the file is cut short"); }

} // namespace npu
