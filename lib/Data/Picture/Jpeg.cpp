// JPEG, with libjpeg-turbo.
#include "Decoders.h"

#include <csetjmp>
#include <cstdio>

// These two need FILE, and the second needs the first.
#include <jpeglib.h>

#include <jerror.h>

using namespace llvm;

namespace npu {
namespace {

class JpegReader {
public:
  JpegReader() {
    info.err = jpeg_std_error(&handlers);
    info.client_data = this;
    handlers.error_exit = fail;
    handlers.emit_message = warn;
  }
  JpegReader(const JpegReader &) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info); }

  /// Makes calls to the library, which leaves them by a jump if it fails. So
  /// they may hold nothing that has a destructor.
  Error attempt(function_ref<void()> calls) {
    if (setjmp(onFailure))
      return undecodable(message.data());
    calls();
    return Error::success();
  }

  jpeg_decompress_struct info{};

private:
  static void fail(j_common_ptr common) {
    auto *reader = static_cast<JpegReader *>(common->client_data);
    common->err->format_message(common, reader->message.data());
    std::longjmp(reader->onFailure, 1);
  }

  /// After these warnings the library makes up pixels. The others, such as of
  /// stray bytes between markers, lose nothing.
  static void warn(j_common_ptr common, int level) {
    if (level < 0 &&
        is_contained({JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE,
                      JWRN_ARITH_BAD_CODE, JWRN_MUST_RESYNC},
                     common->err->msg_code))
      fail(common);
  }

  jpeg_error_mgr handlers{};
  std::jmp_buf onFailure{};
  std::array<char, JMSG_LENGTH_MAX> message{};
};

/// A JPEG stores inks inverted, so that 255 is none. Black stays as alpha.
void inksToRgb(MutableArrayRef<uint8_t> bytes) {
  for (size_t pixel = 0; pixel < bytes.size(); pixel += 4)
    for (uint8_t &ink : bytes.slice(pixel, 3))
      ink = (ink * bytes[pixel + 3] + 127) / 255;
}

} // namespace

Expected<Picture> decodeJpeg(MemoryBufferRef file) {
  JpegReader reader;
  jpeg_decompress_struct &info = reader.info;
  if (Error error = reader.attempt([&] {
        jpeg_create_decompress(&info);
        jpeg_mem_src(&info, file.getBuffer().bytes_begin(),
                     file.getBufferSize());
        jpeg_read_header(&info, TRUE);
        jpeg_calc_output_dimensions(&info);
      }))
    return error;
  Expected<Picture> picture =
      Picture::create(info.output_height, info.output_width,
                      info.output_components, HostType::UInt8);
  if (!picture)
    return picture;
  if (Error error = reader.attempt([&] {
        jpeg_start_decompress(&info);
        while (info.output_scanline < info.output_height) {
          uint8_t *row = picture->at(info.output_scanline);
          jpeg_read_scanlines(&info, &row, 1);
        }
      }))
    return error;
  if (info.out_color_space == JCS_CMYK)
    inksToRgb(picture->pixels.bytes);
  return picture;
}

} // namespace npu
