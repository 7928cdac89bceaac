// Writing many files so that they appear together or not at all.
#pragma once

#include "llvm/Support/Error.h"

#include <csignal>
#include <filesystem>
#include <set>

namespace npu {

/// A scratch folder whose files either move to their destination, or disappear.
/// While it lives, the calling thread puts off the signals that end a process,
/// since a signal's handler cannot remove a folder.
class DraftFolder {
public:
  static llvm::Expected<std::unique_ptr<DraftFolder>>
  create(llvm::StringRef destination);
  DraftFolder(const DraftFolder &) = delete;
  ~DraftFolder() { discard(); }

  /// Takes a path below the folder, and makes the subfolders that it names.
  llvm::Error write(llvm::StringRef name,
                    llvm::function_ref<void(llvm::raw_ostream &)> contents);

  /// Of the files that the destination has, removes those that `isStale` picks
  /// by their paths below it. Only the folders that were written are searched.
  llvm::Error keep(llvm::function_ref<bool(llvm::StringRef)> isStale);

private:
  explicit DraftFolder(llvm::StringRef destination);
  /// Also lets in the signals that were put off.
  void discard();
  llvm::Error cannotWrite(const std::string &reason) const;

  std::filesystem::path destination, scratch;
  /// The folders that were written, by their paths below the scratch folder.
  std::set<std::filesystem::path> folders{""};
  sigset_t held{};
};

} // namespace npu
