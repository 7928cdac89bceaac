// What the command-line tools share: flags, files and the exit status.
#pragma once

#include "npu/Support/EnumNames.h"
#include "npu/Support/Error.h"

namespace npu {

/// Makes `--version` print the project's.
void setVersionPrinter();

/// Leaves in `--help` the options whose names start with one of these.
void showOnlyOptions(llvm::ArrayRef<llvm::StringRef> prefixes);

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

/// Finds a wrong path before long work starts. An empty one passes.
llvm::Error checkWritable(llvm::StringRef path);

/// The file appears whole or not at all, even on a full disk, where
/// llvm::writeToOutput would keep a part. `-` is standard output.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

void printWarning(const llvm::Twine &message);

/// Prints the error, if any, and gives what `main` returns.
int exitStatus(llvm::Error error);

} // namespace npu
