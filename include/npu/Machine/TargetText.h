// Writes a target's keys, as YAML or as the fields of an MLIR attribute.
#pragma once

#include "npu/Machine/Target.h"

namespace npu {

struct TargetSyntax {
  /// What stands between a key and its value.
  const char *assign;
  std::string (*quote)(llvm::StringRef text);
  /// Adapts a number as C writes it.
  std::string (*real)(std::string number) = [](std::string same) {
    return same;
  };
};

/// The name, and the keys that differ from `edge`, with commas between.
std::string listKeys(const Target &target, TargetSyntax syntax);

} // namespace npu
