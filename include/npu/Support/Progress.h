// A progress bar on standard error, if that is a terminal.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <chrono>
#include <mutex>

namespace npu {

/// Appears only once the work has taken a moment, and erases itself.
class Progress {
public:
  Progress(llvm::StringRef label, size_t total);
  ~Progress();

  /// Safe to call from several threads.
  void advance(size_t steps = 1);
  /// For steps that are long and unequal: shows it now, with no time left.
  void show();

private:
  using Clock = std::chrono::steady_clock;

  std::string label;
  size_t total;
  size_t done = 0;
  bool onTerminal;
  Clock::time_point start = Clock::now(), drawn = start;
  std::mutex mutex;
};

} // namespace npu
