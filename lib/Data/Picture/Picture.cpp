// Chooses an image's decoder, and resizes it with stb.
#include "Decoders.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

using namespace llvm;

namespace npu {

constexpr uint64_t maxPixels = uint64_t{1} << 27;

Expected<Picture> Picture::load(const std::string &path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return errorCodeToError(file.getError());
  const std::pair<StringRef, decltype(&decodePng)> decoders[] = {
      {"\xff\xd8", decodeJpeg}, {"\x89PNG", decodePng},  {"RIFF", decodeWebp},
      {"II", decodeTiff},       {"MM", decodeTiff},      {"P", decodePnm},
      {"BM", decodeBmpOrGif},   {"GIF8", decodeBmpOrGif}};
  for (auto [magic, decode] : decoders)
    if ((*file)->getBuffer().starts_with(magic))
      return decode(**file);
  return makeError("not a PNG, JPEG, WebP, TIFF, BMP, GIF or PNM image");
}

Expected<Picture> Picture::create(int64_t height, int64_t width,
                                  int64_t channels, HostType type) {
  if (height < 1 || width < 1)
    return undecodable("it has no pixels");
  if (auto count = SaturatingMultiply<uint64_t>(height, width);
      count > maxPixels)
    return makeError("it has {0} pixels, and the limit is {1}", count,
                     maxPixels);
  if (channels < 1 || channels > 4)
    return makeError("it has {0} channels, and an image may have 1 to 4; give "
                     "such data as a .npz",
                     channels);
  Picture picture{{type, {height, width, channels}, {}},
                  isFloat(type) ? 1 : std::exp2(8 * byteWidth(type)) - 1};
  picture.pixels.bytes.resize(height * width * picture.pixelBytes());
  return picture;
}

Picture Picture::fitted(int64_t newHeight, int64_t newWidth,
                        double crop) const {
  if (newHeight == height() && newWidth == width() && (crop == 0 || crop == 1))
    return *this;
  int64_t rows = height(), columns = width();
  if (crop > 0) {
    double scale =
        crop * std::min(1.0 * rows / newHeight, 1.0 * columns / newWidth);
    rows = std::max(1L, std::lround(scale * newHeight));
    columns = std::max(1L, std::lround(scale * newWidth));
  }
  Picture result{{pixels.type, {newHeight, newWidth, channels()}, {}}, white};
  result.pixels.bytes.resize(newHeight * newWidth * pixelBytes());
  stbir_datatype type = pixels.type == HostType::UInt8    ? STBIR_TYPE_UINT8
                        : pixels.type == HostType::UInt16 ? STBIR_TYPE_UINT16
                                                          : STBIR_TYPE_FLOAT;
  stbir_resize(
      &pixels.bytes[offsetOf((height() - rows) / 2, (width() - columns) / 2)],
      columns, rows, width() * pixelBytes(), result.at(0), newWidth, newHeight,
      0, type, channels(), STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
      STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM, STBIR_FILTER_CATMULLROM,
      STBIR_COLORSPACE_LINEAR, nullptr);
  return result;
}

std::vector<double> Picture::values(int64_t newChannels) const {
  std::vector<double> stored = pixels.values<double>(), result;
  result.reserve(height() * width() * newChannels);
  for (size_t at = 0; at < stored.size(); at += channels()) {
    const double *pixel = &stored[at];
    if (channels() < 3) {
      result.insert(result.end(), newChannels, pixel[0]);
    } else if (newChannels == 3) {
      result.insert(result.end(), pixel, pixel + 3);
    } else {
      // The luma of ITU-R 601, as in Pillow and OpenCV.
      double grey = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
      result.push_back(isFloat(pixels.type) ? grey : std::rint(grey));
    }
  }
  return result;
}

} // namespace npu
