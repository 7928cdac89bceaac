// An option that is declared once, for the command line, for passes and for
// Python.
#pragma once

#include "llvm/Support/Error.h"

#include <functional>

namespace npu {

struct Flag {
  /// The headings of `--help`.
  enum Topic : uint8_t { Data, Machine, Formats, Results };

  Topic topic;
  llvm::StringLiteral name;
  /// What `--help` shows in place of its value, and says of it.
  llvm::StringLiteral placeholder, help;
  /// Empty if it is no keyword of `shiftnpu.compile`.
  llvm::StringLiteral pythonType;
  /// Takes one value. An error names the flag.
  std::function<llvm::Error(llvm::StringRef)> set;
  /// Whether each value counts, or only the last.
  bool repeats = false;

  /// Empty text is a flag that was not given.
  llvm::Error setAll(llvm::ArrayRef<std::string> values) const {
    for (const std::string &value : repeats ? values : values.take_back())
      if (!value.empty())
        if (llvm::Error error = set(value))
          return error;
    return llvm::Error::success();
  }
};

/// A Flag::set that keeps the text, or adds it to a list.
inline auto keepIn(std::string &text) {
  return [&text](llvm::StringRef value) -> llvm::Error {
    text = value;
    return llvm::Error::success();
  };
}
inline auto keepIn(std::vector<std::string> &list) {
  return [&list](llvm::StringRef value) -> llvm::Error {
    list.push_back(value.str());
    return llvm::Error::success();
  };
}

} // namespace npu
