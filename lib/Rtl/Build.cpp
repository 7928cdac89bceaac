// Has Verilator build the sources into a library, which a cache keeps.
#include "Pins.h"
#include "npu/Rtl/Simulator.h"
#include "npu/Support/Error.h"
#include "npu/Support/Output.h"
#include "npu/Support/Progress.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/Threading.h"

#include <dlfcn.h>
#include <filesystem>

using namespace npu;
using namespace npu::rtl;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

/// Loops over lanes stay loops, which builds several times as fast.
static constexpr const char *verilatorFlags =
    "--cc --exe --build --top-module npu_testbench -Wno-fatal -Wno-lint "
    "--unroll-stmts 1 --unroll-count 1024 --x-assign fast --x-initial unique "
    "-CFLAGS -fPIC -LDFLAGS -shared -MAKEFLAGS OPT_FAST=-O1 -o library.so";

static Expected<std::string> findVerilator() {
  for (StringRef program : {"verilator", "make", "g++"})
    if (!llvm::sys::findProgramByName(program))
      return makeError("running the RTL needs `{0}`, which is not on the PATH. "
                       "On Debian or Ubuntu: sudo apt install verilator make "
                       "g++ zlib1g-dev",
                       program);
  return *llvm::sys::findProgramByName("verilator");
}

static Expected<std::string> cachePathOf(ArrayRef<SourceFile> sources,
                                         StringRef flags) {
  llvm::SHA256 hash;
  hash.update(flags);
  for (const SourceFile &file : sources) {
    hash.update(file.path);
    hash.update(file.text);
  }
  llvm::SmallString<128> folder;
  if (!llvm::sys::path::cache_directory(folder))
    return makeError("there is no cache folder; set XDG_CACHE_HOME");
  llvm::sys::path::append(folder, "shiftnpu", "rtl");
  if (std::error_code code = fs::create_directories(folder))
    return makeError("{0}: {1}", folder, code.message());
  return (folder + "/" + llvm::toHex(hash.final(), true) + ".so").str();
}

/// Its lines that tell of errors, or else its end.
static std::string errorsIn(StringRef log) {
  constexpr size_t mostLines = 10;
  llvm::SmallVector<StringRef> lines(llvm::split(log.rtrim(), '\n'));
  auto first = llvm::find_if(
      lines, [](StringRef line) { return line.contains_insensitive("error"); });
  return llvm::join(first == lines.end()
                        ? ArrayRef(lines).take_back(mostLines)
                        : ArrayRef(first, lines.end()).take_front(mostLines),
                    "\n");
}

static Error build(ArrayRef<SourceFile> sources, StringRef flags,
                   StringRef path) {
  Expected<std::string> verilator = findVerilator();
  if (!verilator)
    return verilator.takeError();
  llvm::SmallString<128> scratch;
  if (std::error_code code = fs::createUniqueDirectory("shiftnpu", scratch))
    return makeError("no temporary folder: {0}", code.message());
  std::string folder(scratch);
  llvm::scope_exit cleanUp([&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  });
  if (Error error = writeSources(sources, folder))
    return error;

  std::string log = folder + "/log";
  std::vector<std::string> own = {
      "-j",
      std::to_string(llvm::hardware_concurrency().compute_thread_count()),
      "-Mdir",
      folder + "/build",
      "-F",
      folder + "/files.f",
      folder + "/sim/npu_testbench.sv",
      folder + "/sim/Harness.cpp"};
  llvm::SmallVector<StringRef> arguments = {*verilator};
  llvm::append_range(arguments, llvm::split(flags, ' '));
  llvm::append_range(arguments, own);
  Progress progress("building the RTL with Verilator, once for this target", 1);
  progress.show();
  int status = llvm::sys::ExecuteAndWait(*verilator, arguments, std::nullopt,
                                         {"", log, log});
  auto made = llvm::MemoryBuffer::getFile(
      status == 0 ? folder + "/build/library.so" : log);
  if (status != 0 || !made)
    return makeError("Verilator could not build the RTL:\n{0}",
                     made ? errorsIn((*made)->getBuffer()) : "");
  return writeFile(
      path, [&](llvm::raw_ostream &out) { out << (*made)->getBuffer(); });
}

/// Of several processes that want one library, the first builds it.
static Error buildOnce(ArrayRef<SourceFile> sources, StringRef flags,
                       const std::string &path) {
  std::error_code code;
  llvm::raw_fd_ostream turn(path + ".lock", code);
  if (code)
    return makeError("{0}.lock: {1}", path, code.message());
  Expected<fs::FileLocker> lock = turn.lock();
  if (!lock)
    return lock.takeError();
  return fs::exists(path) ? Error::success() : build(sources, flags, path);
}

Expected<Simulator> Simulator::load(ArrayRef<SourceFile> sources,
                                    bool withWaveforms) {
  std::string flags = verilatorFlags;
  if (withWaveforms)
    flags += " --trace-fst --no-trace-params";
  Expected<std::string> path = cachePathOf(sources, flags);
  if (!path)
    return path.takeError();
  if (!fs::exists(*path))
    if (Error error = buildOnce(sources, flags, *path))
      return error;
  // Each library has its own model under the same names, so none is global.
  void *handle = dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL);
  void *library = handle ? dlsym(handle, "npu_rtl_library") : nullptr;
  if (!library)
    return makeError("{0}; delete that file to build it again", dlerror());
  return Simulator(*static_cast<const Library *>(library));
}
