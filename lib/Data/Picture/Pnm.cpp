// PBM, PGM and PPM, in bytes or in text. stb's reader of these ignores the
// value of white, and libnetpbm ends the process on a damaged file.
#include "Decoders.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;

namespace npu {

/// The next number of at most so many digits, past white space and comments.
static std::optional<uint32_t> takeNumber(StringRef &text,
                                          size_t mostDigits = StringRef::npos) {
  while ((text = text.ltrim()).starts_with("#"))
    text = text.drop_until([](char c) { return c == '\n' || c == '\r'; });
  StringRef digits = text.take_front(mostDigits).take_while(isDigit);
  text = text.drop_front(digits.size());
  uint32_t number = 0;
  return digits.getAsInteger(10, number) ? std::nullopt : std::optional(number);
}

/// The value at an index of a file in bytes: a bit, or 1 or 2 big-endian bytes.
static std::optional<uint32_t> storedValue(ArrayRef<uint8_t> bytes,
                                           const Picture &picture,
                                           bool isBitmap, size_t index) {
  size_t width = byteWidth(picture.pixels.type),
         column = index % picture.width();
  // Each row of a bitmap starts on a byte.
  size_t at = isBitmap
                  ? index / picture.width() * divideCeil(picture.width(), 8) +
                        column / 8
                  : index * width;
  if (at + width > bytes.size())
    return std::nullopt;
  if (isBitmap)
    return bytes[at] >> (7 - column % 8) & 1;
  return width == 1 ? bytes[at] : bytes[at] << 8 | bytes[at + 1];
}

Expected<Picture> decodePnm(MemoryBufferRef file) {
  StringRef text = file.getBuffer().drop_front();
  // P1 to P3 are a bitmap, grey and RGB in text; P4 to P6 the same in bytes.
  uint32_t kind = takeNumber(text, 1).value_or(0);
  bool isBitmap = kind % 3 == 1, isText = kind <= 3;
  std::optional<uint32_t> width = takeNumber(text), height = takeNumber(text);
  uint32_t white = isBitmap ? 1 : takeNumber(text).value_or(0);
  if (kind < 1 || kind > 6 || !width || !height || white < 1 ||
      white > UINT16_MAX)
    return undecodable("no PNM header");
  Expected<Picture> picture =
      Picture::create(*height, *width, kind % 3 == 0 ? 3 : 1,
                      white > UINT8_MAX ? HostType::UInt16 : HostType::UInt8);
  if (!picture)
    return picture;
  // Fewer than 8 bits are spread over a byte, as in PNG.
  picture->white = std::max<double>(white, UINT8_MAX);
  HostArray &pixels = picture->pixels;
  ArrayRef<uint8_t> bytes = arrayRefFromStringRef(text.substr(1));
  std::vector<float> values;
  for (int64_t index = 0; index < elementCount(pixels.shape); ++index) {
    std::optional<uint32_t> value =
        isText ? takeNumber(text, isBitmap ? 1 : StringRef::npos)
               : storedValue(bytes, *picture, isBitmap, index);
    if (!value)
      return cutShort();
    // In a bitmap, 1 is black.
    values.push_back(
        std::rint((isBitmap ? *value ^ 1 : *value) * picture->white / white));
  }
  pixels = HostArray::from<float>(pixels.type, pixels.shape, values);
  return picture;
}

} // namespace npu
