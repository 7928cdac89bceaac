// Reads the quantizer's flags.
#include "Common/Goal.h"
#include "Common/Request.h"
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
  for (unsigned bits : {4, 8, 16})
    if (text == "fixed" + std::to_string(bits))
      return FormatName{FormatKind::Fixed, bits};
  FormatName name;
  StringRef rest = text;
  if (!rest.consume_front("power") || rest.consumeInteger(10, name.bits) ||
      (rest.consume_front("s") && rest.consumeInteger(10, name.signBits)) ||
      !rest.empty() || name.bits < 3 || name.bits > 8)
    return makeError(
        "expected fixed4, fixed8, fixed16 or power3 to power8, got '{0}'",
        text);
  unsigned most = maxTermBits - (name.bits - 1);
  if (name.signBits < 1 || name.signBits > most)
    return makeError("expected a sign field of 1 to {0} bits in '{1}'", most,
                     text);
  return name;
}

template <typename T>
static Error parseNumber(StringRef key, StringRef text, T &number) {
  if (text.getAsInteger(10, number))
    return makeError("expected a whole number for {0}, got '{1}'", key, text);
  return Error::success();
}

static Expected<unsigned> parseTerms(StringRef text) {
  unsigned terms = 0;
  if (Error error = parseNumber("terms", text, terms))
    return error;
  if (terms < 1 || terms > maxTerms)
    return makeError("expected 1 to {0} terms, got {1}", maxTerms, terms);
  return terms;
}

static Expected<FormatName> parseActivations(StringRef text) {
  if (text == "fixed4")
    return makeError("only weights can be fixed4 (N11)");
  return FormatName::parse(text);
}

static Error parseSetting(StringRef setting, FormatChoice &choice) {
  auto [key, value] = setting.split('=');
  if (key == "weights")
    return FormatName::parse(value).moveInto(choice.weights);
  if (key == "activations")
    return parseActivations(value).moveInto(choice.activations);
  if (key != "terms")
    return makeError("expected terms, weights or activations, got '{0}'", key);
  return parseTerms(value).moveInto(choice.terms);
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

/// A number of at least `least`.
static Expected<double> parseReal(StringRef text, double least) {
  double number = 0;
  if (!to_float(text, number) || std::isnan(number))
    return makeError("expected a number, got '{0}'", text);
  if (number < least)
    return makeError("expected {0:f0} or more, got {1}", least, text);
  return number;
}

std::vector<Flag> QuantizeOptions::flags() {
  std::vector<Flag> all = {
      {Flag::Data, "calib", "DATA",
       "Typical inputs: a .npz, a .npy, a folder of images, or `random`", "",
       keepIn(calibrationPath)}};
  auto add = [&](StringLiteral name, StringLiteral placeholder,
                 StringLiteral help, StringLiteral pythonType, auto parse) {
    all.push_back({Flag::Formats, name, placeholder, help, pythonType,
                   [=](StringRef text) -> Error {
                     if (Error error = parse(text))
                       return within("--" + name, std::move(error));
                     return Error::success();
                   }});
  };
  auto into = [](auto &member, auto parser) {
    return [&member, parser](StringRef text) {
      return parser(text).moveInto(member);
    };
  };
  add("weights", "FORMAT", "power3 to power8, fixed4, fixed8 or fixed16", "str",
      into(formats.weights, FormatName::parse));
  add("activations", "FORMAT", "fixed8, fixed16, or power4 to power8", "str",
      into(formats.activations, parseActivations));
  add("terms", "1..4", "Powers of two, or integers, in each value", "int",
      into(formats.terms, parseTerms));
  add("table", "NAME", "The coding table: NAME[:offset=X,step=Y] or a file",
      "StrPath", into(table, TableChoice::parse));
  add("rounding", "MODE",
      "Plain floor, ceil, round or nearest, with no compensation",
      R"(Literal["floor", "ceil", "round", "nearest"])",
      into(rounding, parseRounding));
  add("min-db", "X", "The least ratio of signal to noise (default 25)", "float",
      into(minDb, [](StringRef text) { return parseReal(text, -INFINITY); }));
  add("min-agreement", "X",
      "How often the highest score must be the float model's, as in 0.95",
      "float", [this](StringRef text) -> Error {
        if (!to_float(text, minAgreement.emplace()) ||
            !(*minAgreement > 0 && *minAgreement < 1))
          return makeError("expected a share between 0 and 1, got '{0}'", text);
        return Error::success();
      });
  add("max-passes", "X", "The best accuracy within X passes a MAC", "float",
      into(maxPasses, [](StringRef text) { return parseReal(text, 1); }));
  add("max-cycles", "N", "The best accuracy within N cycles", "int",
      [this](StringRef text) -> Error {
        if (text.getAsInteger(10, maxCycles.emplace()) || *maxCycles < 1)
          return makeError("expected a whole number of 1 or more, got '{0}'",
                           text);
        return Error::success();
      });
  add("layer", "NAME:terms=3,...",
      "Terms, weights or activations for one layer",
      "Mapping[str, Mapping[str, int | str]]", [this](StringRef text) {
        return LayerChoice::parse(text).moveInto(layers.emplace_back());
      });
  all.back().repeats = true;
  return all;
}

Error QuantizeOptions::open(const ImageOptions &images) {
  // Timing does not depend on the data, so few samples do.
  constexpr size_t randomSamples = 2;
  timingOnly = calibrationPath == "random";
  if (timingOnly)
    calibration = randomDataset(randomSamples);
  else if (!calibrationPath.empty())
    return openDataset(calibrationPath, images).moveInto(calibration);
  return Error::success();
}

bool npu::isLenient(const QuantizeOptions &options) {
  return !options.minDb && !options.minAgreement &&
         quantizer::limitsFormats(options);
}

double npu::goalDb(const QuantizeOptions &options) {
  return options.minDb.value_or(quantizer::Goal::defaultDb);
}
