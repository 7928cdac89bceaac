// A progress bar on standard error.
#include "npu/Support/Progress.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace npu {

constexpr StringLiteral eraseLine = "\r\x1b[K";
constexpr size_t barWidth = 24;

Progress::Progress(StringRef label, size_t total)
    : label(label), total(total),
      onTerminal(sys::Process::StandardErrIsDisplayed()) {}

Progress::~Progress() {
  if (drawn != start)
    errs() << eraseLine;
}

static std::string lineOf(StringRef label, size_t done, size_t total) {
  std::string bar(barWidth * done / total, '#');
  bar.resize(barWidth, '.');
  return formatv("{0}{1} [{2}] {3}/{4}", eraseLine, label, bar, done, total);
}

void Progress::show() {
  if (!onTerminal)
    return;
  std::scoped_lock lock(mutex);
  drawn = std::max(Clock::now(), start + 1ns);
  errs() << lineOf(label, done, total);
}

void Progress::advance(size_t steps) {
  if (!onTerminal)
    return;
  std::scoped_lock lock(mutex);
  done = std::min(done + steps, total);
  Clock::time_point now = Clock::now();
  if (done == 0 || now - drawn < 200ms)
    return;
  drawn = now;
  errs() << formatv("{0}, {1} s left", lineOf(label, done, total),
                    (now - start) / 1ms * (total - done) / done / 1000)
                .str();
}

} // namespace npu
