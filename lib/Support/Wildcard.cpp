#include "npu/Support/Wildcard.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace npu;

static Regex regexOf(StringRef pattern) {
  SmallVector<StringRef> pieces;
  pattern.split(pieces, '*');
  return Regex("^" + join(map_to_vector(pieces, Regex::escape), "(.*)") + "$");
}

std::vector<std::string> npu::matchingNames(StringRef pattern,
                                            ArrayRef<std::string> names) {
  if (is_contained(names, pattern))
    return {pattern.str()};
  std::vector<std::string> found;
  Regex regex = regexOf(pattern);
  copy_if(names, std::back_inserter(found),
          [&](StringRef name) { return regex.match(name); });
  return found;
}

Expected<Feedback> Feedback::parse(StringRef text) {
  auto [output, input] = text.split('=');
  if (output.empty() || input.empty())
    return makeError("--state: expected OUTPUT=INPUT, not '{0}'", text);
  if (output.count('*') != input.count('*'))
    return makeError("--state: both names in '{0}' need as many `*`", text);
  return Feedback{output.str(), input.str()};
}

std::vector<Feedback> Feedback::expand(ArrayRef<std::string> outputs) const {
  std::vector<Feedback> all;
  for (const std::string &name : matchingNames(output, outputs)) {
    SmallVector<StringRef> texts;
    regexOf(output).match(name, &texts);
    // The first is the whole name.
    texts[0] = "";
    Feedback &own = all.emplace_back(name);
    SmallVector<StringRef> pieces;
    StringRef(input).split(pieces, '*');
    for (auto [text, piece] : zip(texts, pieces))
      own.input += (text + piece).str();
  }
  return all.empty() ? std::vector{*this} : all;
}
