// Writing many files so that they appear together or not at all.
#include "npu/Support/DraftFolder.h"

#include "npu/Support/Error.h"
#include "npu/Support/Output.h"

#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace npu {

constexpr std::array endingSignals{SIGHUP, SIGINT, SIGTERM};

DraftFolder::DraftFolder(StringRef destination)
    : destination(destination.str()) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigemptyset(&held);
  for (int signal : endingSignals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN && !sigismember(&blocked, signal))
      sigaddset(&held, signal);
  }
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

void DraftFolder::discard() {
  std::error_code ignored;
  if (!scratch.empty())
    fs::remove_all(scratch, ignored);
  pthread_sigmask(SIG_UNBLOCK, &held, nullptr);
}

Error DraftFolder::cannotWrite(const std::string &reason) const {
  return makeError("cannot write the folder {0}: {1}", destination.string(),
                   reason);
}

Expected<std::unique_ptr<DraftFolder>>
DraftFolder::create(StringRef destination) {
  std::unique_ptr<DraftFolder> draft(new DraftFolder(destination));
  // Files can be renamed only within one file system, so the scratch folder is
  // in the nearest folder on the way to the destination.
  std::error_code code;
  fs::path home = fs::absolute(draft->destination, code);
  while (!code && !sys::fs::exists(home.string()))
    home = home.parent_path();
  std::string scratch = home / ".part-XXXXXX";
  if (!code && !mkdtemp(scratch.data()))
    code = errnoAsErrorCode();
  if (code)
    return draft->cannotWrite(code.message());
  draft->scratch = scratch;
  return draft;
}

Error DraftFolder::write(StringRef name,
                         function_ref<void(raw_ostream &)> contents) {
  sigset_t pending;
  sigpending(&pending);
  if (any_of(endingSignals, [&](int signal) {
        return sigismember(&held, signal) && sigismember(&pending, signal);
      })) {
    discard();
    return cannotWrite("interrupted");
  }
  fs::path path = name.str();
  std::error_code code;
  if (folders.insert(path.parent_path()).second)
    fs::create_directories(scratch / path.parent_path(), code);
  if (code)
    return cannotWrite(code.message());
  if (Error error = writeFile((scratch / path).string(), contents))
    return cannotWrite(toString(std::move(error)));
  return Error::success();
}

/// The files in one folder below `root`, by their paths below that.
static std::vector<fs::path> filesIn(const fs::path &root,
                                     const fs::path &folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry &entry : fs::directory_iterator(root / folder))
    if (!entry.is_directory())
      files.push_back(folder / entry.path().filename());
  return files;
}

Error DraftFolder::keep(function_ref<bool(StringRef)> isStale) {
  try {
    for (const fs::path &folder : folders)
      fs::create_directories(destination / folder);
    for (const fs::path &folder : folders)
      for (const fs::path &file : filesIn(destination, folder))
        if (isStale(file.string()))
          fs::remove(destination / file);
    for (const fs::path &folder : folders)
      for (const fs::path &file : filesIn(scratch, folder))
        fs::rename(scratch / file, destination / file);
  } catch (const fs::filesystem_error &error) {
    return cannotWrite(error.code().message());
  }
  return Error::success();
}

} // namespace npu
