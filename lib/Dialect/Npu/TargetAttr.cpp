// The syntax of #npu.target. Its fields go through the reader and the writer of
// target files, so there is one list of keys and one set of checks.
#include "npu/Dialect/Npu/Npu.h"
#include "npu/Machine/TargetText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/YAMLParser.h"

using namespace mlir;
using namespace npu;

static std::string quoted(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  llvm::printEscapedString(text, os);
  return '"' + escaped + '"';
}

/// MLIR takes an exponent only after a point.
static std::string withPoint(std::string number) {
  if (size_t at = number.find_first_of(".e"); at != std::string::npos)
    number.insert(at, number[at] == 'e' ? ".0" : "");
  return number;
}

void TargetAttr::print(AsmPrinter &printer) const {
  printer << '<' << listKeys(getValue(), {" = ", quoted, withPoint}) << '>';
}

static ParseResult copyValue(AsmParser &parser, raw_ostream &yaml);

/// Each `copy` function parses MLIR, and writes the same as YAML.
static ParseResult copyFields(AsmParser &parser, raw_ostream &yaml) {
  llvm::ListSeparator comma;
  return parser.parseCommaSeparatedList([&]() -> ParseResult {
    StringRef key;
    return failure(parser.parseKeyword(&key) || parser.parseEqual() ||
                   copyValue(parser, yaml << comma << key << ": "));
  });
}

static ParseResult copyValue(AsmParser &parser, raw_ostream &yaml) {
  std::string text;
  StringRef keyword;
  int64_t integer = 0;
  double real = 0;
  llvm::ListSeparator comma;
  auto copyItem = [&] { return copyValue(parser, yaml << comma); };
  if (succeeded(parser.parseOptionalLBrace())) {
    if (copyFields(parser, yaml << '{') || parser.parseRBrace())
      return failure();
    yaml << '}';
  } else if (succeeded(parser.parseOptionalLSquare())) {
    yaml << '[';
    if (parser.parseCommaSeparatedList(copyItem) || parser.parseRSquare())
      return failure();
    yaml << ']';
  } else if (succeeded(parser.parseOptionalString(&text))) {
    yaml << '"' << llvm::yaml::escape(text) << '"';
  } else if (succeeded(parser.parseOptionalKeyword(&keyword))) {
    yaml << keyword;
  } else if (auto parsed = parser.parseOptionalInteger(integer);
             parsed.has_value()) {
    yaml << integer;
    return *parsed;
  } else {
    if (parser.parseFloat(real))
      return failure();
    yaml << llvm::format("%.17g", real);
  }
  return success();
}

Attribute TargetAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  std::string fields;
  llvm::raw_string_ostream yaml(fields);
  if (parser.parseLess() || copyFields(parser, yaml) || parser.parseGreater())
    return {};
  llvm::Expected<Target> target =
      Target::parse("{" + fields + "}", "#npu.target");
  if (target)
    return get(parser.getContext(), *target);
  parser.emitError(location, toString(target.takeError()));
  return {};
}
