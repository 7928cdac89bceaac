// Reads the quantizer's flags.
#include "npu/Support/Error.h"
#include "npu/Support/Text.h"
#include "npu/Transforms/Quantize.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

using namespace llvm;
using namespace npu;

template <NamedEnum E>
static std::string spellings() {
  auto names = enumNames(E{});
  return join(SmallVector<StringRef>(names.begin(), names.end()), ", ");
}

Expected<FormatName> FormatName::parse(StringRef text) {
  if (text == "fixed8" || text == "fixed16")
    return FormatName{FormatKind::Fixed, text == "fixed8" ? 8U : 16U};
  FormatName name;
  StringRef rest = text;
  if (!rest.consume_front("power") || rest.consumeInteger(10, name.bits) ||
      (rest.consume_front("s") && rest.consumeInteger(10, name.signBits)) ||
      !rest.empty() || name.bits < 3 || name.bits > 8)
    return makeError("expected fixed8, fixed16 or power3 to power8, got '{0}'",
                     text);
  unsigned most = maxTermBits - (name.bits - 1);
  if (name.signBits < 1 || name.signBits > most)
    return makeError("expected a sign field of 1 to {0} bits in '{1}'", most,
                     text);
  return name;
}

static Error checkTerms(unsigned terms) {
  if (terms < 1 || terms > maxTerms)
    return makeError("expected 1 to {0} terms, got {1}", maxTerms, terms);
  return Error::success();
}

template <typename T>
static Error parseNumber(StringRef key, StringRef text, T &number) {
  if (text.getAsInteger(10, number))
    return makeError("expected a whole number for {0}, got '{1}'", key, text);
  return Error::success();
}

static Error parseSetting(StringRef setting, FormatChoice &choice) {
  auto [key, value] = setting.split('=');
  if (key == "weights")
    return FormatName::parse(value).moveInto(choice.weights);
  if (key == "activations")
    return FormatName::parse(value).moveInto(choice.activations);
  if (key != "terms")
    return makeError("expected terms, weights or activations, got '{0}'", key);
  unsigned &terms = choice.terms.emplace();
  if (Error error = parseNumber(key, value, terms))
    return error;
  return checkTerms(terms);
}

Expected<LayerChoice> LayerChoice::parse(StringRef text) {
  // Layers' names have colons of their own.
  auto [name, settings] = text.rsplit(':');
  if (name.empty() || settings.empty())
    return makeError("expected NAME:terms=3,activations=fixed16 or the like, "
                     "got '{0}'",
                     text);
  LayerChoice choice{name.str(), {}};
  for (StringRef setting : split(settings, ','))
    if (Error error = parseSetting(setting, choice.formats))
      return error;
  return choice;
}

static Expected<CodingTable> readTable(StringRef path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/true);
  if (!file)
    return makeError("'{0}' is none of {1}, nor a file that can be read: {2}",
                     path, spellings<TableName>(), file.getError().message());
  CodingTable table;
  for (line_iterator line(**file); !line.is_at_end(); ++line) {
    StringRef text = line->split('#').first;
    text.consume_front(byteOrderMark);
    SmallVector<StringRef> entries;
    SplitString(text, entries, " \t\r,[]");
    for (StringRef entry : entries) {
      int8_t exponent = CodingTable::zero;
      if (entry != "zero" &&
          (entry.getAsInteger(10, exponent) || exponent == CodingTable::zero))
        return makeError("{0}:{1}: expected an exponent from -127 to 127, or "
                         "'zero', got '{2}'",
                         path, line.line_number(), entry.take_front(20));
      table.exponents.push_back(exponent);
    }
  }
  if (Error error = Format::power(8, table).verify())
    return createFileError(path, std::move(error));
  if (llvm::count(table.exponents, CodingTable::zero) ==
      std::ssize(table.exponents))
    return makeError("{0}: expected a code that is not zero", path);
  return table;
}

static Error parseSetting(StringRef setting, TableChoice &choice) {
  auto [key, value] = setting.split('=');
  if (key == "offset")
    return parseNumber(key, value, choice.offset.emplace());
  if (key == "step")
    return parseNumber(key, value, choice.step);
  return makeError("expected offset or step, got '{0}'", key);
}

Expected<TableChoice> TableChoice::parse(StringRef text) {
  TableChoice choice;
  auto [name, settings] = text.split(':');
  std::optional<TableName> named = parseEnum<TableName>(name);
  if (!named) {
    if (Error error = readTable(text).moveInto(choice.own))
      return error;
    return choice;
  }
  choice.name = *named;
  if (!settings.empty())
    for (StringRef setting : split(settings, ','))
      if (Error error = parseSetting(setting, choice))
        return error;
  return choice;
}

static Expected<Rounding> parseRounding(StringRef text) {
  if (std::optional<Rounding> rounding = parseEnum<Rounding>(text))
    return *rounding;
  return makeError("expected one of {0}, got '{1}'", spellings<Rounding>(),
                   text);
}

Expected<QuantizeOptions> QuantizeFlags::parse() const {
  QuantizeOptions options;
  options.formats.terms = terms;
  options.minDb = minDb;
  options.maxPasses = maxPasses;

  std::string fault;
  auto check = [&](StringRef flag, Error error) {
    if (error)
      fault = formatv("--{0}: {1}", flag, toString(std::move(error)));
  };
  auto read = [&](StringRef flag, StringRef text, auto parser, auto &into) {
    if (!text.empty())
      check(flag, parser(text).moveInto(into));
  };
  read("weights", weights, FormatName::parse, options.formats.weights);
  read("activations", activations, FormatName::parse,
       options.formats.activations);
  read("table", table, TableChoice::parse, options.table);
  read("rounding", rounding, parseRounding, options.rounding);
  for (const std::string &layer : layers)
    check("layer",
          LayerChoice::parse(layer).moveInto(options.layers.emplace_back()));
  if (terms)
    check("terms", checkTerms(*terms));
  if (minDb && std::isnan(*minDb))
    check("min-db", makeError("expected a number"));
  if (maxPasses && !(*maxPasses >= 1))
    check("max-passes", makeError("expected 1 or more, got {0}", *maxPasses));
  if (!fault.empty())
    return createStringError(fault);
  return options;
}
