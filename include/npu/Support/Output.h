// Writing files so that nothing is lost.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

namespace npu {

inline bool isStandardOutput(llvm::StringRef path) {
  return path == "-" || path == "/dev/stdout";
}

/// Whether it exists and is no plain file: a pipe or a device must be written,
/// and not replaced.
bool isStream(llvm::StringRef path);

/// Finds an output that cannot be written, that is named twice, or that would
/// replace an input. Empty paths pass.
llvm::Error checkOutputs(llvm::ArrayRef<std::string> outputs,
                         llvm::ArrayRef<std::string> inputs);

/// A new file that either takes another's place in one step, or disappears.
class Draft {
public:
  static llvm::Expected<std::unique_ptr<Draft>> create(llvm::StringRef path);
  ~Draft() { llvm::consumeError(file.discard()); }

  llvm::Error keep() { return file.keep(destination); }

  llvm::sys::fs::TempFile file;
  /// The path with its links followed, so that a link stays one.
  std::string destination;
};

/// The file appears whole or not at all, even on a full disk, where
/// llvm::writeToOutput would keep a part. An empty path asks for nothing.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace npu
