// Reads the settings of `--against`, and collects the figures of each.
#include "Against.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

namespace npu {

/// Takes one `KEY=VALUE` off the front. A value keeps the commas within its
/// brackets, and that of `layer` or `table` has all that follows.
static StringRef takeSetting(StringRef &text) {
  if (text.starts_with("layer=") || text.starts_with("table="))
    return std::exchange(text, {});
  int depth = 0;
  StringRef setting = text.take_until([&](char c) {
    depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    return c == ',' && depth == 0;
  });
  text = text.substr(setting.size() + 1).ltrim();
  return setting;
}

/// A key is a flag that chooses the machine or the formats, or else a key of
/// the target. `files` gains what it may name.
static Error change(CompileOptions &options, StringRef key, StringRef value,
                    std::vector<std::string> &files) {
  std::string name = llvm::join(llvm::split(key, '_'), "-");
  if (name == "max-passes")
    options.quantize.maxCycles.reset();
  if (name == "max-cycles")
    options.quantize.maxPasses.reset();
  if (name == "target" || name == "table")
    files.push_back(value.str());
  for (const Flag &flag : options.flags())
    if (flag.name == name && name != "set")
      return flag.topic == Flag::Machine || flag.topic == Flag::Formats
                 ? flag.set(value)
                 : makeError("`{0}` must be the same for all that are compared",
                             key);
  std::string prefix = llvm::join(llvm::split(key, '-'), "_") + "=";
  llvm::erase_if(options.target.keys,
                 [&](StringRef own) { return own.starts_with(prefix); });
  options.target.keys.push_back(prefix + value.str());
  return Error::success();
}

static Expected<CompileOptions> optionsWith(CompileOptions options,
                                            StringRef settings,
                                            std::vector<std::string> &files) {
  std::string origin = ("--against " + settings).str();
  StringRef rest = settings.trim();
  do {
    auto [key, value] = takeSetting(rest).split('=');
    if (key.trim().empty() || value.trim().empty())
      return makeError("--against: expected KEY=VALUE,..., as in cell=int8, "
                       "not '{0}'",
                       settings);
    if (Error error = change(options, key.trim(), value.trim(), files))
      return within(origin, std::move(error));
  } while (!rest.empty());
  if (Error error = options.target.applyTo(Target(), origin).takeError())
    return error;
  return options;
}

static Alternative figuresOf(StringRef settings, const Compilation &result) {
  Alternative own{.settings = settings.str(),
                  .statistics = result.statistics.front(),
                  .test = result.test};
  own.statistics.timeline = {};
  if (!result.accuracy || result.accuracy->layers.empty())
    return own;
  own.db = result.accuracy->db;
  for (auto [cycleRatio, gainDb] : result.accuracy->tradeOffs)
    own.estimates.emplace_back(cycleRatio *
                                   static_cast<double>(own.statistics.cycles),
                               *own.db + gainDb);
  return own;
}

Expected<Compilation>
compileAgainst(const CompileOptions &options,
               llvm::function_ref<Expected<Compilation>(const CompileOptions &)>
                   compileOne) {
  if (options.emitMlir)
    return makeError("--against compares binaries, so leave out --emit");
  CompileOptions base = options;
  base.quantize.calibrations = std::make_shared<Calibrations>();
  base.quantize.estimatesTradeOffs = true;
  // A mistake in any setting shows before the long work starts.
  if (Error error = base.target.applyTo(Target()).takeError())
    return error;
  std::vector<CompileOptions> others;
  std::vector<std::string> files;
  for (StringRef settings : options.against)
    if (Error error =
            optionsWith(base, settings, files).moveInto(others.emplace_back()))
      return error;

  Expected<Compilation> result = compileOne(base);
  if (!result)
    return result;
  llvm::append_range(result->furtherInputs, files);
  result->alternatives = {figuresOf("", *result)};
  std::vector<std::string> known = result->warnings;
  for (auto [settings, other] : llvm::zip(options.against, others)) {
    Expected<Compilation> own = compileOne(other);
    if (!own) {
      result->alternatives.push_back({settings, toString(own.takeError())});
      continue;
    }
    result->alternatives.push_back(figuresOf(settings, *own));
    for (const std::string &warning : own->warnings)
      if (!llvm::is_contained(known, warning))
        result->warnings.push_back("with " + settings + ": " + warning);
  }
  return result;
}

} // namespace npu
