// What the command-line tools share.
#include "npu/Support/Tool.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace npu {

void setVersionPrinter() {
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "ShiftNPU " NPU_VERSION "\n"; });
}

void showOnlyOptions(ArrayRef<StringRef> prefixes) {
  for (auto &[name, option] : cl::getRegisteredOptions()) {
    // The list of passes is one option with no name of its own.
    bool isShown = option->ArgStr.empty() ||
                   is_contained({"o", "help", "version"}, name) ||
                   any_of(prefixes, [&](StringRef prefix) {
                     return name.starts_with(prefix);
                   });
    if (!isShown)
      option->setHiddenFlag(cl::Hidden);
  }
}

Error parseCommandLine(int argc, char **argv, StringRef overview) {
  setVersionPrinter();
  std::string messages;
  raw_string_ostream os(messages);
  if (cl::ParseCommandLineOptions(argc, argv, overview, &os))
    return Error::success();
  // LLVM prints what is wrong with a flag's value by itself.
  StringRef tool = sys::path::filename(argv[0]);
  StringRef message = StringRef(messages).split(": ").second.trim();
  if (message.empty())
    return makeError("the command line is not valid; see {0} --help", tool);
  return createStringError(message);
}

static Error cannotWrite(StringRef path, const std::string &reason) {
  return makeError("cannot write {0}: {1}", path, reason);
}

Error checkWritable(StringRef path) {
  if (path.empty() || path == "-")
    return Error::success();
  if (sys::fs::is_directory(path))
    return cannotWrite(path, "it is a folder");
  StringRef place = sys::fs::exists(path) ? path : sys::path::parent_path(path);
  if (std::error_code code = sys::fs::access(place.empty() ? "." : place,
                                             sys::fs::AccessMode::Write))
    return cannotWrite(path, code.message());
  return Error::success();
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
  if (path == "-")
    return writeStream(path, outs(), write);
  // A pipe or a device must be written, not replaced.
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path)) {
    std::error_code code;
    raw_fd_ostream os(path, code);
    return code ? cannotWrite(path, code.message())
                : writeStream(path, os, write);
  }
  // And a link stays a link.
  SmallString<128> real;
  if (sys::fs::real_path(path, real))
    real = path;
  auto draft = sys::fs::TempFile::create(real + ".%%%%%%.part");
  if (!draft)
    return cannotWrite(path, toString(draft.takeError()));
  raw_fd_ostream os(draft->FD, /*shouldClose=*/false);
  if (Error error = writeStream(path, os, write)) {
    consumeError(draft->discard());
    return error;
  }
  if (Error error = draft->keep(real))
    return cannotWrite(path, toString(std::move(error)));
  return Error::success();
}

void printWarning(const Twine &message) {
  WithColor::warning() << message << "\n";
}

int exitStatus(Error error) {
  if (!error)
    return 0;
  WithColor::error() << toString(std::move(error)) << "\n";
  return 1;
}

} // namespace npu
