// PNG, with libpng.
#include "Decoders.h"

#include <png.h>

using namespace llvm;

namespace npu {
namespace {

class PngReader {
public:
  explicit PngReader(StringRef bytes)
      : png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                   [](png_structp, const char *) {})),
        info(png_create_info_struct(png)), rest(bytes) {
    png_set_read_fn(png, this, read);
  }
  PngReader(const PngReader &) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  /// Makes calls to the library, which leaves them by a jump if it fails. So
  /// they may hold nothing that has a destructor.
  Error attempt(function_ref<void()> calls) {
    if (!info)
      return makeError("out of memory");
    if (setjmp(png_jmpbuf(png)))
      return undecodable(message);
    calls();
    return Error::success();
  }

  png_structp png;
  png_infop info;

private:
  static void fail(png_structp png, const char *message) {
    static_cast<PngReader *>(png_get_error_ptr(png))->message = message;
    png_longjmp(png, 1);
  }

  static void read(png_structp png, uint8_t *into, size_t count) {
    StringRef &rest = static_cast<PngReader *>(png_get_io_ptr(png))->rest;
    if (count > rest.size())
      png_error(png, "the file is cut short");
    copy(rest.take_front(count), into);
    rest = rest.drop_front(count);
  }

  StringRef rest;
  std::string message;
};

} // namespace

Expected<Picture> decodePng(MemoryBufferRef file) {
  PngReader reader(file.getBuffer());
  png_structp png = reader.png;
  png_infop info = reader.info;
  int passes = 1;
  if (Error error = reader.attempt([&] {
        png_read_info(png, info);
        // To 8 or 16 bits a channel, little-endian and with no palette.
        png_set_expand(png);
        png_set_swap(png);
        passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
      }))
    return error;
  Expected<Picture> picture = Picture::create(
      png_get_image_height(png, info), png_get_image_width(png, info),
      png_get_channels(png, info),
      png_get_bit_depth(png, info) == 16 ? HostType::UInt16 : HostType::UInt8);
  if (!picture)
    return picture;
  if (Error error = reader.attempt([&] {
        for (int pass = 0; pass < passes; ++pass)
          for (int64_t row = 0; row < picture->height(); ++row)
            png_read_row(png, picture->at(row), nullptr);
      }))
    return error;
  return picture;
}

} // namespace npu
