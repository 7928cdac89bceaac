// Names in which `*` stands for any text.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace npu {

/// Those of `names` that a pattern stands for. A name that equals it is alone.
std::vector<std::string> matchingNames(llvm::StringRef pattern,
                                       llvm::ArrayRef<std::string> names);

/// An output that becomes an input of the next run.
struct Feedback {
  std::string output;
  std::string input;

  /// Reads `OUTPUT=INPUT`.
  static llvm::Expected<Feedback> parse(llvm::StringRef text);
  /// One for each output that matches. Each `*` of the input takes the text of
  /// that of the output. With no match, it is this one as it is.
  std::vector<Feedback> expand(llvm::ArrayRef<std::string> outputs) const;
};

} // namespace npu
