// Writing files so that nothing is lost.
#include "npu/Support/Output.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <filesystem>
#include <set>

using namespace llvm;

namespace npu {

static Error cannotWrite(StringRef path, const std::string &reason) {
  return makeError("cannot write {0}: {1}", path, reason);
}

bool isStream(StringRef path) {
  return sys::fs::exists(path) && !sys::fs::is_regular_file(path);
}

static std::string withLinksFollowed(StringRef path) {
  std::error_code ignored;
  std::string real = std::filesystem::weakly_canonical(
      std::filesystem::absolute(path.str(), ignored), ignored);
  return real.empty() ? path.str() : real;
}

static Error checkOutput(StringRef path, ArrayRef<std::string> inputs) {
  if (sys::fs::is_directory(path))
    return cannotWrite(path, "it is a folder");
  bool exists = sys::fs::exists(path);
  StringRef place = exists ? path : sys::path::parent_path(path);
  if (std::error_code code = sys::fs::access(place.empty() ? "." : place,
                                             sys::fs::AccessMode::Write))
    return cannotWrite(path, code.message());
  if (exists && any_of(inputs, [&](StringRef input) {
        return sys::fs::equivalent(path, input);
      }))
    return cannotWrite(path, "it is an input");
  return Error::success();
}

Error checkOutputs(ArrayRef<std::string> outputs,
                   ArrayRef<std::string> inputs) {
  std::set<std::string> taken;
  for (StringRef path : outputs) {
    if (path.empty() || isStandardOutput(path))
      continue;
    if (Error error = checkOutput(path, inputs))
      return error;
    if (!isStream(path) && !taken.insert(withLinksFollowed(path)).second)
      return cannotWrite(path, "it is named for two outputs");
  }
  return Error::success();
}

Expected<std::unique_ptr<Draft>> Draft::create(StringRef path) {
  std::string destination = withLinksFollowed(path);
  // A private file stays private.
  ErrorOr<sys::fs::perms> earlier = sys::fs::getPermissions(destination);
  auto file = sys::fs::TempFile::create(
      destination + ".%%%%%%.part",
      earlier ? *earlier : sys::fs::all_read | sys::fs::all_write);
  if (!file)
    return cannotWrite(path, toString(file.takeError()));
  return std::make_unique<Draft>(std::move(*file), destination);
}

static Error writeStream(StringRef path, raw_fd_ostream &os,
                         function_ref<void(raw_ostream &)> write) {
  write(os);
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code ? cannotWrite(path, code.message()) : Error::success();
}

Error writeFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  if (path.empty())
    return Error::success();
  if (isStandardOutput(path))
    return writeStream("standard output", outs(), write);
  if (isStream(path)) {
    std::error_code code;
    raw_fd_ostream os(path, code);
    return code ? cannotWrite(path, code.message())
                : writeStream(path, os, write);
  }
  auto draft = Draft::create(path);
  if (!draft)
    return draft.takeError();
  raw_fd_ostream os((*draft)->file.FD, /*shouldClose=*/false);
  if (Error error = writeStream(path, os, write))
    return error;
  if (Error error = (*draft)->keep())
    return cannotWrite(path, toString(std::move(error)));
  return Error::success();
}

} // namespace npu
