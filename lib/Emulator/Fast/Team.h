// Threads that share the instructions of one sample.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <thread>
#include <vector>

namespace npu::fast {

/// An instruction takes microseconds, which is less than a thread pool needs to
/// wake a worker. So these helpers stay awake, and last for one sample.
class Team {
public:
  explicit Team(unsigned threads);

  unsigned size() const { return helpers.size() + 1; }
  /// Calls `work` with each number below size(), and waits for them all. The
  /// caller does those that no helper has come for.
  void run(llvm::function_ref<void(unsigned)> work);

private:
  /// Each part has a thread of its own, whose cache keeps its data.
  struct alignas(64) Part {
    enum State : uint8_t { Done, Open, Taken };
    std::atomic<State> state = Done;
  };
  bool tryPart(unsigned number);

  std::vector<Part> parts;
  llvm::function_ref<void(unsigned)> work;
  std::vector<std::jthread> helpers;
};

} // namespace npu::fast
