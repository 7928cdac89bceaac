// The presets, the limits on a target, and its text.
#include "TargetKeys.h"

#include "npu/Machine/Network.h"
#include "npu/Machine/TargetText.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/YAMLParser.h"

#include <charconv>
#include <set>

using namespace npu;
using llvm::formatv;

std::optional<Target> Target::preset(llvm::StringRef name) {
  Target target;
  target.name = name;
  if (name == "micro") {
    target.units = target.lanes = 16;
    target.neuronBuffer = 96 << 10;
    target.weightBuffer = 32 << 10;
    target.accumulatorRows = 256;
    target.accumulatorBits = 40;
    target.weightPortBytes = 16;
    target.vectorLanes = 16;
    target.stages = 4;
    target.dramBytesPerCycle = 4;
    target.dramBurst = 16;
    target.dramLatency = 40;
    target.linkBytesPerCycle = 1;
    target.linkLatency = 250;
    target.clockMhz = 400;
  } else if (name == "server") {
    target.units = target.lanes = 64;
    target.neuronBuffer = 4 << 20;
    target.weightBuffer = 1 << 20;
    target.accumulatorRows = 1024;
    target.weightPortBytes = 128;
    target.vectorLanes = 64;
    target.dramBytesPerCycle = 64;
    target.dramBurst = 64;
    target.dramLatency = 150;
    target.linkBytesPerCycle = 16;
  } else if (name != "edge") {
    return std::nullopt;
  }
  return target;
}

static std::string outOfRange(llvm::StringRef key, int64_t value,
                              KeyRange range) {
  return formatv("`{0}` must be from {1} to {2}, not {3}", key, range.least,
                 range.most, value);
}

static std::optional<std::string> findLinkFault(const Target &target) {
  if (target.topology != Topology::Explicit && !target.links.empty())
    return formatv("`links` needs `topology: explicit`, not `{0}`",
                   nameOf(target.topology));
  std::set<std::pair<int64_t, int64_t>> seen;
  for (const Link &link : target.links) {
    auto [low, high] = std::minmax(link.first, link.second);
    if (low < 0 || high >= target.devices || low == high)
      return formatv("the link [{0}, {1}] must join two of the devices 0 to "
                     "{2}; check `devices`",
                     link.first, link.second, target.devices - 1);
    if (!seen.emplace(low, high).second)
      return formatv("the link [{0}, {1}] is listed twice; a link carries both "
                     "directions",
                     link.first, link.second);
    if (!bandwidthRange.contains(link.bytesPerCycle))
      return outOfRange("bytes_per_cycle", link.bytesPerCycle, bandwidthRange);
    if (!latencyRange.contains(link.latency))
      return outOfRange("latency", link.latency, latencyRange);
  }
  Network network(target);
  for (int64_t device = 1; device < target.devices; ++device)
    if (network.route(0, device).empty())
      return formatv("the topology is disconnected: no route leads from device "
                     "0 to device {0}; add a link",
                     device);
  return std::nullopt;
}

static bool isOneShortLine(llvm::StringRef text) {
  return !text.empty() && text.size() <= 64 && llvm::json::isUTF8(text) &&
         llvm::all_of(text, [](char c) {
           return llvm::isPrint(c) || !llvm::isASCII(c);
         });
}

std::optional<TargetFault> npu::findFault(const Target &target) {
  if (!isOneShortLine(target.name))
    return {{{"name"}, "`name` must be one line of 1 to 64 bytes"}};
  for (auto [name, member, range] : integerKeys)
    if (!range.contains(target.*member))
      return {{{name}, outOfRange(name, target.*member, range)}};
  if (target.vectorLanes % target.stages != 0 ||
      target.vectorLanes / target.stages < 2)
    return {{{"stages", "vector_lanes"},
             formatv("`stages` ({0}) must divide `vector_lanes` ({1}) into "
                     "parts of two or more (U7)",
                     target.stages, target.vectorLanes)}};
  if (std::optional<std::string> message = findLinkFault(target))
    return {{{"links", "topology"}, *message}};
  return std::nullopt;
}

llvm::Error Target::verify() const {
  if (std::optional<TargetFault> fault = findFault(*this))
    return llvm::createStringError(fault->message);
  return llvm::Error::success();
}

llvm::Error Target::checkProduct(FormatKind neurons, FormatKind weights,
                                 int64_t weightBits,
                                 int64_t weightTerms) const {
  using enum FormatKind;
  if (hasMultipliers() && (neurons != Fixed || weights != Fixed))
    return makeError("an {0} cell multiplies fixed point by fixed point (N10), "
                     "not {1} by {2}",
                     nameOf(cell), nameOf(neurons), nameOf(weights));
  if (auto [low, high] = std::minmax(neurons, weights);
      !hasMultipliers() && (low < Fixed || high != Power))
    return makeError("a shift cell needs one power operand and another that is "
                     "power or fixed (N6), not {0} and {1}",
                     nameOf(neurons), nameOf(weights));
  if (weights == Power)
    return llvm::Error::success();
  if (!hasMultipliers() && powerOperand == PowerOperand::Weights)
    return makeError("a shift cell with `power_operand: weights` takes no "
                     "fixed-point weights (N6)");
  if (weightBits == 4 && cell != Cell::Int4)
    return makeError("only an int4 cell takes 4-bit fixed-point weights (N11)");
  if (weightTerms > 1 && !hasMultipliers())
    return makeError("only a multiplier cell takes fixed-point weights of "
                     "several terms (N11)");
  return llvm::Error::success();
}

static std::string quoted(llvm::StringRef text) {
  if (llvm::all_of(text, llvm::isAlnum))
    return text.str();
  // The scanner takes some characters, such as a byte-order mark, only escaped.
  if (!llvm::all_of(text, llvm::isPrint))
    return '"' + llvm::yaml::escape(text) + '"';
  return "'" + llvm::join(llvm::split(text, '\''), "''") + "'";
}

/// The shortest text that reads back as the same number.
static std::string exactly(double value) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

std::string npu::listKeys(const Target &target, TargetSyntax syntax) {
  auto entry = [&](const char *key, const auto &value) {
    return formatv("{0}{1}{2}", key, syntax.assign, value).str();
  };
  const Target edge;
  std::vector<std::string> entries = {entry("name", syntax.quote(target.name))};
  for (const IntegerKey &key : integerKeys)
    if (target.*key.member != edge.*key.member)
      entries.push_back(entry(key.name, target.*key.member));
  forEachChoiceKey([&](const char *key, auto member) {
    if (target.*member != edge.*member)
      entries.push_back(entry(key, nameOf(target.*member)));
  });

  std::vector<std::string> links;
  links.reserve(target.links.size());
  for (const Link &link : target.links)
    links.push_back(
        formatv("{{between{0}[{1}, {2}], bytes_per_cycle{0}{3}, latency{0}{4}}",
                syntax.assign, link.first, link.second, link.bytesPerCycle,
                link.latency));
  if (!links.empty())
    entries.push_back(entry("links", "[" + llvm::join(links, ", ") + "]"));

  forEachTable([&](const char *name, auto table, auto keys, const char *) {
    std::vector<std::string> figures;
    for (auto [key, member] : keys)
      if (double own = target.*table.*member; own != edge.*table.*member)
        figures.push_back(entry(key, syntax.real(exactly(own))));
    if (!figures.empty())
      entries.push_back(entry(name, "{" + llvm::join(figures, ", ") + "}"));
  });
  return llvm::join(entries, ", ");
}

std::string Target::toYaml() const {
  return "{" + listKeys(*this, {": ", quoted}) + "}";
}
