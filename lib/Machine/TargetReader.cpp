// Reads a target's YAML, and names the line of each mistake.
#include "TargetKeys.h"

#include "npu/Support/Error.h"
#include "npu/Support/Text.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

#include <cmath>

using namespace npu;
using llvm::formatv;
using llvm::StringRef;
namespace yaml = llvm::yaml;

/// Room for the links between all pairs of the most devices.
static constexpr size_t maxTargetBytes = 4 << 20;

/// `4096`, or for a size also `4 KiB` and `1.5MiB`.
static std::optional<int64_t> parseCount(StringRef text, bool isSize) {
  StringRef number = text.take_until(llvm::isAlpha);
  int shift = llvm::StringSwitch<int>(text.drop_front(number.size()))
                  .CasesLower({"", "b"}, 0)
                  .CaseLower("kib", 10)
                  .CaseLower("mib", 20)
                  .CaseLower("gib", 30)
                  .Default(-1);
  double value = 0;
  if (shift < 0 || (!isSize && number != text) || number.empty() ||
      !llvm::to_float(number.trim(), value))
    return std::nullopt;
  value = std::ldexp(value, shift);
  if (value != std::trunc(value) || std::abs(value) > 0x1p53)
    return std::nullopt;
  return static_cast<int64_t>(value);
}

namespace {

/// Each `read` returns whether it succeeded. The reader stops at the first
/// mistake, so it never descends into text that is nested without end.
class TargetReader {
public:
  TargetReader(StringRef text, StringRef origin, const Target &base)
      : origin(origin), stream(text, sources), base(base), target(base) {
    sources.setDiagHandler(
        [](const llvm::SMDiagnostic &diagnostic, void *reader) {
          static_cast<TargetReader *>(reader)->record(diagnostic);
        },
        this);
  }

  llvm::Expected<Target> read();

private:
  /// A key, and how to read its value.
  struct Entry {
    StringRef key;
    std::function<bool(yaml::Node *)> read;
  };
  /// Stands for the target's own figure until all keys are known.
  static constexpr int64_t unset = INT64_MIN;

  void record(const llvm::SMDiagnostic &diagnostic) {
    if (!mistake)
      mistake = formatv("{0}:{1}: {2}", origin, diagnostic.getLineNo(),
                        diagnostic.getMessage());
  }
  bool fail(yaml::Node *node, const llvm::Twine &message) {
    stream.printError(node, message);
    return false;
  }

  bool readMapping(yaml::Node *node, llvm::ArrayRef<Entry> entries);
  bool failUnknownKey(yaml::Node *key, llvm::ArrayRef<Entry> entries);
  Entry integer(StringRef key, int64_t &value, bool isSize);
  template <NamedEnum E>
  Entry choice(StringRef key, E &value);
  bool readPair(yaml::Node *node, Link &link);
  bool readLinks(yaml::Node *node);
  template <typename Table>
  bool readTable(yaml::Node *node, Table &table,
                 llvm::ArrayRef<TableKey<Table>> keys, StringRef unit);
  bool readKeys(yaml::Node *node);
  void fillInDefaults();

  StringRef origin;
  llvm::SourceMgr sources;
  yaml::Stream stream;
  std::optional<std::string> mistake;
  /// Where each key first stands.
  llvm::StringMap<yaml::Node *> places;
  const Target &base;
  Target target;
};

} // namespace

/// Empty for anything but a scalar, and cut where no key or value is that long.
static std::string textOf(yaml::Node *node) {
  llvm::SmallString<32> storage;
  auto *scalar = llvm::dyn_cast_or_null<yaml::ScalarNode>(node);
  return scalar ? scalar->getValue(storage).take_front(80).str() : "";
}

bool TargetReader::failUnknownKey(yaml::Node *key,
                                  llvm::ArrayRef<Entry> entries) {
  std::string text = textOf(key);
  auto distance = [&](StringRef known) {
    return known.edit_distance_insensitive(text);
  };
  auto keys = llvm::map_to_vector(entries, [](auto &e) { return e.key; });
  StringRef closest = *std::ranges::min_element(keys, {}, distance);
  if (distance(closest) <= 3)
    return fail(
        key, formatv("unknown key `{0}`; did you mean `{1}`?", text, closest));
  return fail(key, formatv("unknown key `{0}`; the keys are {1}", text,
                           llvm::join(keys, ", ")));
}

bool TargetReader::readMapping(yaml::Node *node,
                               llvm::ArrayRef<Entry> entries) {
  auto *mapping = llvm::dyn_cast<yaml::MappingNode>(node);
  if (!mapping)
    return fail(node, "expected lines of `key: value`");
  llvm::StringSet<> seen;
  for (yaml::KeyValueNode &pair : *mapping) {
    yaml::Node *keyNode = pair.getKey();
    if (!keyNode)
      return false;
    std::string key = textOf(keyNode);
    const Entry *entry = std::ranges::find(entries, key, &Entry::key);
    if (entry == entries.end())
      return failUnknownKey(keyNode, entries);
    if (!seen.insert(key).second)
      return fail(keyNode, formatv("`{0}` is given twice", key));
    places.try_emplace(key, keyNode);
    yaml::Node *value = pair.getValue();
    if (!value || llvm::isa<yaml::NullNode>(value))
      return fail(keyNode, formatv("`{0}` has no value", key));
    if (llvm::isa<yaml::AliasNode>(value))
      return fail(keyNode,
                  formatv("`{0}` is an alias; write its value out", key));
    if (!entry->read(value))
      return false;
  }
  return !stream.failed();
}

TargetReader::Entry TargetReader::integer(StringRef key, int64_t &value,
                                          bool isSize) {
  return {key, [=, this, &value](yaml::Node *node) {
            std::optional<int64_t> count = parseCount(textOf(node), isSize);
            value = count.value_or(0);
            return count ||
                   fail(node,
                        formatv("`{0}` must be {1}, not `{2}`", key,
                                isSize ? "a size such as 4096, 4 KiB or 1 MiB"
                                       : "a whole number",
                                textOf(node)));
          }};
}

template <NamedEnum E>
TargetReader::Entry TargetReader::choice(StringRef key, E &value) {
  return {key, [=, this, &value](yaml::Node *node) {
            std::optional<E> parsed = parseEnum<E>(textOf(node));
            value = parsed.value_or(E{});
            auto names = enumNames(E{});
            return parsed ||
                   fail(node,
                        formatv("`{0}` must be one of {1}, not `{2}`", key,
                                llvm::iterator_range(names), textOf(node)));
          }};
}

bool TargetReader::readPair(yaml::Node *node, Link &link) {
  const char *expected = "a link joins two devices, as in `[0, 1]`";
  auto *sequence = llvm::dyn_cast<yaml::SequenceNode>(node);
  if (!sequence)
    return fail(node, expected);
  llvm::SmallVector<int64_t, 2> ends;
  for (yaml::Node &end : *sequence) {
    std::optional<int64_t> device = parseCount(textOf(&end), false);
    if (!device)
      return fail(&end, expected);
    ends.push_back(*device);
  }
  if (ends.size() != 2)
    return fail(node, expected);
  link.first = ends[0];
  link.second = ends[1];
  return true;
}

bool TargetReader::readLinks(yaml::Node *node) {
  auto *sequence = llvm::dyn_cast<yaml::SequenceNode>(node);
  if (!sequence)
    return fail(node, "`links` must be a list, as in `[[0, 1], [1, 2]]`");
  target.links.clear();
  for (yaml::Node &item : *sequence) {
    Link link = {0, 0, unset, unset};
    const Entry entries[] = {
        {"between", [&](yaml::Node *pair) { return readPair(pair, link); }},
        integer("bytes_per_cycle", link.bytesPerCycle, true),
        integer("latency", link.latency, false)};
    if (!(llvm::isa<yaml::MappingNode>(item) ? readMapping(&item, entries)
                                             : readPair(&item, link)))
      return false;
    target.links.push_back(link);
  }
  return true;
}

template <typename Table>
bool TargetReader::readTable(yaml::Node *node, Table &table,
                             llvm::ArrayRef<TableKey<Table>> keys,
                             StringRef unit) {
  std::vector<Entry> entries;
  for (const TableKey<Table> &key : keys)
    entries.push_back(
        {key.name, [&](yaml::Node *value) {
           std::string text = textOf(value);
           double &figure = table.*key.member;
           return (!text.empty() && llvm::to_float(text, figure) &&
                   figure >= 0 && figure <= 1e9) ||
                  fail(value, formatv("`{0}` must be from 0 to 1e9 {1}, not "
                                      "`{2}`",
                                      key.name, unit, text));
         }});
  return readMapping(node, entries);
}

bool TargetReader::readKeys(yaml::Node *node) {
  std::vector<Entry> entries;
  entries.push_back({"name", [&](yaml::Node *value) {
                       target.name = textOf(value);
                       return !target.name.empty() ||
                              fail(value, "`name` must be a line of text");
                     }});
  for (auto [name, member, range] : integerKeys)
    entries.push_back(integer(name, target.*member, range.isSize));
  forEachChoiceKey([&](const char *name, auto member) {
    entries.push_back(choice(name, target.*member));
  });
  entries.push_back({"links", [&](auto *value) { return readLinks(value); }});
  forEachTable([&](const char *name, auto table, auto keys, const char *unit) {
    entries.push_back({name, [=, this](yaml::Node *value) {
                         return readTable(value, target.*table, keys, unit);
                       }});
  });
  return llvm::isa<yaml::NullNode>(node) || readMapping(node, entries);
}

void TargetReader::fillInDefaults() {
  if (places.contains("links") && !places.contains("topology"))
    target.topology = Topology::Explicit;
  for (Link &link : target.links) {
    if (link.bytesPerCycle == unset)
      link.bytesPerCycle = target.linkBytesPerCycle;
    if (link.latency == unset)
      link.latency = target.linkLatency;
  }
  // Figures must not pass for a preset's when they are not.
  if (!places.contains("name") && target != base)
    target.name = "custom";
}

llvm::Expected<Target> TargetReader::read() {
  yaml::document_iterator document = stream.begin();
  yaml::Node *root = document->getRoot();
  if (root && readKeys(root)) {
    fillInDefaults();
    if (std::optional<TargetFault> fault = findFault(target)) {
      auto *key = llvm::find_if(
          fault->keys, [&](StringRef key) { return places.contains(key); });
      fail(key == fault->keys.end() ? root : places.lookup(*key),
           fault->message);
    } else if (++document != stream.end()) {
      return makeError("{0}: text follows the target's keys; a file holds one "
                       "target, and its keys start in one column",
                       origin);
    }
  }
  if (mistake || stream.failed())
    return llvm::createStringError(
        mistake.value_or(origin.str() + ": not valid YAML"));
  return target;
}

static llvm::Error tooLong(StringRef origin) {
  return makeError("{0}: a target may have at most {1} bytes of text", origin,
                   maxTargetBytes);
}

llvm::Expected<Target> Target::parse(StringRef yaml, StringRef origin) {
  return Target().with(yaml, origin);
}

llvm::Expected<Target> Target::with(StringRef yaml, StringRef origin) const {
  if (yaml.size() > maxTargetBytes)
    return tooLong(origin);
  yaml.consume_front(byteOrderMark);
  if (yaml.contains('\0'))
    return makeError("{0}: a target must be text; save it as UTF-8", origin);
  // The scanner looks one byte past the end.
  std::string terminated = (yaml + "\n").str();
  return TargetReader(terminated, origin, *this).read();
}

llvm::Expected<Target> Target::load(StringRef nameOrPath) {
  if (std::optional<Target> target = preset(nameOrPath))
    return *target;
  if (uint64_t size = 0;
      !llvm::sys::fs::file_size(nameOrPath, size) && size > maxTargetBytes)
    return tooLong(nameOrPath);
  auto file = llvm::MemoryBuffer::getFile(nameOrPath);
  if (!file)
    return makeError("cannot read the target '{0}': {1}; name micro, edge, "
                     "server or a YAML file",
                     nameOrPath, file.getError().message());
  return parse((*file)->getBuffer(), nameOrPath);
}
