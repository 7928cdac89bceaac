// TIFF, with libtiff.
#include "Decoders.h"

#include <tiffio.h>

using namespace llvm;

namespace npu {
namespace {

class TiffReader {
public:
  Expected<Picture> read(const std::string &path);

private:
  /// A tag of one value, of the width that the library gives it.
  template <typename T = uint16_t>
  T tag(uint32_t name) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff.get(), name, &value);
    return value;
  }
  Expected<Picture> create(int64_t channels, HostType type) const {
    return Picture::create(tag<uint32_t>(TIFFTAG_IMAGELENGTH),
                           tag<uint32_t>(TIFFTAG_IMAGEWIDTH), channels, type);
  }
  Error open(const std::string &path);
  Error readStored(Picture &picture);
  Expected<Picture> readAsRgba();

  /// The library's first complaint.
  std::string message;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff{nullptr, TIFFClose};
};

Error TiffReader::open(const std::string &path) {
  auto record = [](TIFF *, void *first, const char *, const char *format,
                   va_list values) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    if (auto *message = static_cast<std::string *>(first);
        message && message->empty())
      *message = text.data();
    return 1;
  };
  std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record, &message);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), record, nullptr);
  tiff.reset(TIFFOpenExt(path.c_str(), "r", options.get()));
  return tiff ? Error::success() : undecodable(message);
}

/// Copies the values as they are. A file is cut into tiles, or into strips,
/// which are tiles of the whole width; these hold all channels, or one each.
Error TiffReader::readStored(Picture &picture) {
  TIFF *file = tiff.get();
  bool isTiled = TIFFIsTiled(file) != 0;
  int64_t rows = isTiled
                     ? tag<uint32_t>(TIFFTAG_TILELENGTH)
                     : std::min<int64_t>(tag<uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                         picture.height());
  int64_t columns =
      isTiled ? tag<uint32_t>(TIFFTAG_TILEWIDTH) : picture.width();
  int64_t planes = tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                       ? picture.channels()
                       : 1;
  Expected<Picture> tile = Picture::create(
      rows, columns, picture.channels() / planes, picture.pixels.type);
  if (!tile)
    return tile.takeError();
  auto readTile = isTiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  int64_t pixelBytes = tile->pixelBytes();
  auto place = [&](int64_t top, int64_t left, int64_t plane) {
    for (int64_t row = top; row < std::min(top + rows, picture.height()); ++row)
      for (int64_t column = left;
           column < std::min(left + columns, picture.width()); ++column)
        std::copy_n(tile->at(row - top, column - left), pixelBytes,
                    picture.at(row, column) + plane * pixelBytes);
  };
  uint32_t index = 0;
  for (int64_t plane = 0; plane < planes; ++plane)
    for (int64_t top = 0; top < picture.height(); top += rows)
      for (int64_t left = 0; left < picture.width(); left += columns) {
        if (readTile(file, index++, tile->at(0),
                     std::ssize(tile->pixels.bytes)) < 0)
          return undecodable(message);
        place(top, left, plane);
      }
  return Error::success();
}

/// The library converts palettes, inks and the like, but only to 8 bits.
Expected<Picture> TiffReader::readAsRgba() {
  Expected<Picture> picture = create(4, HostType::UInt8);
  // Asking for the file's own orientation leaves the rows as they are stored.
  if (picture && !TIFFReadRGBAImageOriented(
                     tiff.get(), picture->width(), picture->height(),
                     reinterpret_cast<uint32_t *>(picture->at(0)),
                     tag(TIFFTAG_ORIENTATION), /*stopOnError=*/1))
    return undecodable(message);
  return picture;
}

Expected<Picture> TiffReader::read(const std::string &path) {
  if (Error error = open(path))
    return error;
  uint16_t bits = tag(TIFFTAG_BITSPERSAMPLE),
           format = tag(TIFFTAG_SAMPLEFORMAT);
  uint16_t colours = tag(TIFFTAG_PHOTOMETRIC);
  bool isPlain =
      colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_RGB;
  if (format == SAMPLEFORMAT_UINT && (bits < 8 || (bits == 8 && !isPlain)))
    return readAsRgba();
  const char *kind = format == SAMPLEFORMAT_UINT     ? "uint"
                     : format == SAMPLEFORMAT_INT    ? "int"
                     : format == SAMPLEFORMAT_IEEEFP ? "float"
                                                     : "other";
  std::string typeName = kind + std::to_string(bits);
  if (!isPlain || !is_contained({"uint8", "uint16", "float32"}, typeName))
    return makeError(
        "a TIFF of {0} values cannot be read unless it is grey or RGB, of "
        "uint8, uint16 or float32; give such data as a .npz",
        typeName);
  Expected<Picture> picture =
      create(tag(TIFFTAG_SAMPLESPERPIXEL), *parseEnum<HostType>(typeName));
  if (picture)
    if (Error error = readStored(*picture))
      return error;
  return picture;
}

} // namespace

Expected<Picture> decodeTiff(MemoryBufferRef file) {
  return TiffReader().read(file.getBufferIdentifier().str());
}

} // namespace npu

/// Takes the place of libtiff's JBIG codec, which would bring the GPL to every
/// package. A file that needs it cannot be decoded.
// NOLINTNEXTLINE(readability-identifier-naming): libtiff's name.
extern "C" int TIFFInitJBIG(TIFF *, int) { return 0; }
