// WebP, with libwebp.
#include "Decoders.h"

#include <webp/decode.h>

using namespace llvm;

namespace npu {

Expected<Picture> decodeWebp(MemoryBufferRef file) {
  const uint8_t *bytes = file.getBuffer().bytes_begin();
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(bytes, file.getBufferSize(), &features) != VP8_STATUS_OK)
    return undecodable("no WebP header");
  if (features.has_animation)
    return undecodable("an animated WebP");
  Expected<Picture> picture =
      Picture::create(features.height, features.width, 3, HostType::UInt8);
  if (picture &&
      !WebPDecodeRGBInto(bytes, file.getBufferSize(), picture->at(0),
                         picture->pixels.bytes.size(), features.width * 3))
    return undecodable("bad WebP data");
  return picture;
}

} // namespace npu
