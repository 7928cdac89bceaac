// What the parts of the page share.
#pragma once

#include "npu/Report/Alternative.h"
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

inline void writeHeading(llvm::raw_ostream &out, llvm::StringRef title,
                         llvm::StringRef text) {
  out << "<h2>" << title << "</h2>\n<p>" << text << "</p>\n";
}

/// Writes a table's frame and head; `rows` writes the rest. The column at
/// `nameColumn` holds names, and the others figures.
inline void writeTable(llvm::raw_ostream &out,
                       llvm::ArrayRef<llvm::StringRef> columns,
                       size_t nameColumn, llvm::function_ref<void()> rows) {
  out << R"(<div class="scroll"><table><tr>)";
  for (auto [index, column] : llvm::enumerate(columns))
    out << (index == nameColumn ? R"(<th class="name">)" : "<th>") << column;
  rows();
  out << "</table></div>\n";
}

inline std::string decibelText(double db) {
  return db == INFINITY ? "exact" : llvm::formatv("{0:F1} dB", db).str();
}

inline double share(int64_t part, int64_t whole) {
  return static_cast<double>(part) /
         static_cast<double>(std::max<int64_t>(whole, 1));
}

/// The class that gives the colour of one of several series.
inline std::string seriesColour(size_t index) {
  constexpr std::array hues = {"matrix", "dram", "vector",
                               "link",   "copy", "output"};
  return hues[index % hues.size()];
}

void writeAlternatives(llvm::ArrayRef<Alternative> alternatives,
                       llvm::raw_ostream &out);

/// Each writes one `<svg>`. Colours are classes of the page's style sheet.
void drawTimeline(const Program &program, const Statistics &statistics,
                  llvm::raw_ostream &out);
void drawBufferUse(const Program &program, const Statistics &statistics,
                   llvm::raw_ostream &out);
void drawRoofline(const Statistics &statistics, llvm::raw_ostream &out);
void drawTradeOffs(llvm::ArrayRef<Alternative> alternatives,
                   llvm::raw_ostream &out);

} // namespace npu::report
