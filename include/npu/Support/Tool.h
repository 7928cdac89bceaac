// What the command-line tools share: flags, messages and the exit status.
#pragma once

#include "npu/Support/EnumNames.h"
#include "npu/Support/Error.h"

namespace npu {

/// Makes `--version` print the project's, and a want of memory, threads or disk
/// space an error like any other.
void initializeTool();

/// Leaves in `--help` the options whose names start with one of these.
void showOnlyOptions(llvm::ArrayRef<llvm::StringRef> prefixes);

/// Calls initializeTool() first.
llvm::Error parseCommandLine(int argc, char **argv, llvm::StringRef overview);

template <NamedEnum E>
llvm::Error parseFlag(llvm::StringRef flag, llvm::StringRef text, E &value) {
  std::optional<E> parsed = parseEnum<E>(text);
  auto names = enumNames(value);
  if (!parsed)
    return makeError("--{0} must be one of {1}, not '{2}'", flag,
                     llvm::iterator_range(names), text);
  value = *parsed;
  return llvm::Error::success();
}

void printWarning(const llvm::Twine &message);

/// Prints the error, if any, and gives what `main` returns.
int exitStatus(llvm::Error error);

} // namespace npu
