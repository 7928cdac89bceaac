// Decoding and resizing PNG and JPEG files, with stb.
#include "Picture.h"
#include "npu/Support/Error.h"

#include <cmath>

#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>

using namespace llvm;

namespace npu {

constexpr int64_t maxPixels = int64_t{1} << 27;

Expected<Picture> Picture::load(const std::string &path, int channels) {
  Picture picture{.channels = channels};
  int stored = 0;
  if (!stbi_info(path.c_str(), &picture.width, &picture.height, &stored))
    return makeError("not a readable PNG or JPEG image");
  int64_t count = int64_t{picture.width} * picture.height;
  if (count > maxPixels)
    return makeError("it has {0} pixels, and the limit is {1}", count,
                     maxPixels);
  std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load(path.c_str(), &picture.width, &picture.height, &stored,
                channels),
      stbi_image_free);
  if (!pixels)
    return makeError("the image is damaged ({0})", stbi_failure_reason());
  picture.pixels.assign(pixels.get(), pixels.get() + count * channels);
  return picture;
}

Picture Picture::fitted(int newHeight, int newWidth, double crop) const {
  int rows = height;
  int columns = width;
  if (crop > 0) {
    double scale =
        crop * std::min(1.0 * height / newHeight, 1.0 * width / newWidth);
    rows = std::max(1, static_cast<int>(std::lround(scale * newHeight)));
    columns = std::max(1, static_cast<int>(std::lround(scale * newWidth)));
  }
  int64_t corner = int64_t{(height - rows) / 2} * width + (width - columns) / 2;
  Picture result{newHeight, newWidth, channels};
  result.pixels.resize(int64_t{newHeight} * newWidth * channels);
  stbir_resize_uint8_generic(&pixels[corner * channels], columns, rows,
                             width * channels, result.pixels.data(), newWidth,
                             newHeight, 0, channels, STBIR_ALPHA_CHANNEL_NONE,
                             0, STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM,
                             STBIR_COLORSPACE_LINEAR, nullptr);
  return result;
}

} // namespace npu
