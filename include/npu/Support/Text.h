// Numbers and names as people read them.
#pragma once

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>

namespace npu {

/// Editors on Windows put this before UTF-8.
inline constexpr llvm::StringLiteral byteOrderMark = "\xEF\xBB\xBF";

/// Three or four digits, in the largest of `units` that keeps a whole part.
inline std::string withUnit(double value, double step,
                            std::initializer_list<const char *> units) {
  const auto *unit = units.begin();
  for (; value >= step && unit + 1 != units.end(); ++unit)
    value /= step;
  int decimals = value >= 100 || value == std::trunc(value) ? 0
                 : value >= 10                              ? 1
                                                            : 2;
  return llvm::formatv("{0} {1}", llvm::format("%.*f", decimals, value), *unit);
}

inline std::string bytesText(int64_t bytes) {
  return withUnit(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB"});
}
inline std::string areaText(double squareMillimetres) {
  return llvm::formatv("{0:F2} mm\u00b2", squareMillimetres);
}

inline std::string energyText(double picojoules) {
  return withUnit(picojoules, 1000, {"pJ", "nJ", "uJ", "mJ", "J"});
}
inline std::string timeText(double seconds) {
  return withUnit(seconds * 1e9, 1000, {"ns", "us", "ms", "s"});
}

/// A model's names may be any bytes, and JSON and HTML take only UTF-8.
inline std::string asUtf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

/// Nor may a name move a terminal's cursor, or start a line of its own.
inline std::string asPrintable(llvm::StringRef text) {
  std::string printable;
  for (unsigned char byte : asUtf8(text))
    if (byte < ' ' || byte == 0x7f)
      printable += llvm::formatv("\\x{0:x-2}", unsigned{byte});
    else
      printable += static_cast<char>(byte);
  return printable;
}

} // namespace npu
