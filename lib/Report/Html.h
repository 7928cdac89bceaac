// What the parts of the page share.
#pragma once

#include "npu/Machine/Statistics.h"
#include "npu/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace npu::report {

/// Any name, as text within an element or an attribute.
inline std::string escaped(llvm::StringRef name) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::printHTMLEscaped(asUtf8(name), out);
  return text;
}

/// Each writes one `<svg>`. Colours are classes of the page's style sheet.
void drawTimeline(const Program &program, const Statistics &statistics,
                  llvm::raw_ostream &out);
void drawBufferUse(const Program &program, const Statistics &statistics,
                   llvm::raw_ostream &out);
void drawRoofline(const Statistics &statistics, llvm::raw_ostream &out);

} // namespace npu::report
