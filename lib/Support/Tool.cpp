// What the command-line tools share.
#include "npu/Support/Tool.h"

#include "npu/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <mutex>

using namespace llvm;

namespace npu {

/// Allocates nothing, and leaves no drafts behind.
[[noreturn]] static void stop(void *, const char *reason, bool) {
  // Other threads may be failing too.
  static std::mutex mutex;
  mutex.lock();
  errs() << "error: " << reason << "\n";
  sys::RunInterruptHandlers();
  std::_Exit(1);
}

static void stopForMemory(void *, const char *, bool) {
  stop(nullptr,
       "out of memory; the model or its data needs more than this process may "
       "have",
       false);
}

void initializeTool() {
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "ShiftNPU " NPU_VERSION "\n"; });
  install_fatal_error_handler(stop);
  install_bad_alloc_error_handler(stopForMemory);
  install_out_of_memory_new_handler();
  // A write past a quota then fails. LLVM would undo ignoring the signal.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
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
  initializeTool();
  std::string messages;
  raw_string_ostream os(messages);
  if (cl::ParseCommandLineOptions(argc, argv, overview, &os))
    return Error::success();
  // LLVM prints what is wrong with a flag's value by itself.
  StringRef tool = sys::path::filename(argv[0]);
  StringRef message = StringRef(messages).split(": ").second.trim();
  if (message.empty())
    return makeError("the command line is not valid; see {0} --help", tool);
  return createStringError(join(split(message, '\n'), " "));
}

void printWarning(const Twine &message) {
  WithColor::warning() << asPrintable(message.str()) << "\n";
}

int exitStatus(Error error) {
  if (!error)
    return 0;
  WithColor::error() << asPrintable(toString(std::move(error))) << "\n";
  return 1;
}

} // namespace npu
