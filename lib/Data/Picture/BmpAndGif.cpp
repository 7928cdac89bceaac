// BMP and GIF, with stb.
#include "Decoders.h"

#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

using namespace llvm;

namespace npu {
namespace {

/// stb reads zeros past the end of a file, so this notes whether it got there.
struct Source {
  StringRef rest;
  bool ranOut = false;

  static int read(void *self, char *into, int count) {
    auto *source = static_cast<Source *>(self);
    StringRef part = source->rest.take_front(count);
    source->ranOut |= part.empty() && count > 0;
    copy(part, into);
    skip(self, count);
    return static_cast<int>(part.size());
  }
  static void skip(void *self, int count) {
    StringRef &rest = static_cast<Source *>(self)->rest;
    rest = rest.substr(count);
  }
  static int isAtEnd(void *self) {
    return static_cast<Source *>(self)->rest.empty() ? 1 : 0;
  }
  static constexpr stbi_io_callbacks callbacks{read, skip, isAtEnd};
};

} // namespace

Expected<Picture> decodeBmpOrGif(MemoryBufferRef file) {
  int width = 0, height = 0, stored = 0;
  Source source{file.getBuffer()};
  if (!stbi_info_from_callbacks(&Source::callbacks, &source, &width, &height,
                                &stored))
    return undecodable("a bad header, or a compressed BMP");
  // A BMP whose first row is the top one has a negative height.
  Expected<Picture> picture =
      Picture::create(std::abs(int64_t{height}), width, 3, HostType::UInt8);
  if (!picture)
    return picture;
  source = {file.getBuffer()};
  std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&Source::callbacks, &source, &width, &height,
                               &stored, 3),
      stbi_image_free);
  if (source.ranOut)
    return cutShort();
  if (!pixels)
    return undecodable(stbi_failure_reason());
  std::copy_n(pixels.get(), picture->pixels.bytes.size(), picture->at(0));
  return picture;
}

} // namespace npu
