// A binary on the emulator: its entry points, and the state that they share.
#pragma once

#include "npu/Emulator/Watch.h"
#include "npu/Machine/Dispatch.h"

namespace npu {

/// One thread at a time may use it, but for emulatorOf().
class Session {
public:
  /// The binary must be verified, and outlive it.
  explicit Session(llvm::ArrayRef<Program> binary,
                   const EmulatorOptions &options = {});

  const llvm::ArrayRef<Program> binary;
  const Dispatcher dispatcher;

  bool hasState() const { return !lasting.empty(); }
  /// The tokens in the cache.
  int64_t held() const { return tokens; }
  /// Empties the cache, and sets all other state to zeros.
  void reset();

  /// Runs the entry points that suit the inputs, and shows each run to `watch`.
  /// The outputs are those of them all, and the rest is the last run's. After
  /// a run that failed midway, the state must be reset.
  llvm::Expected<Inference> run(std::vector<HostArray> inputs, Watch &watch);
  /// For samples that do not depend on each other. It is made at first use.
  llvm::Expected<Emulator &> emulatorOf(size_t entry);

  /// How often run() has run each entry point.
  llvm::ArrayRef<int64_t> runs() const { return counts; }

private:
  EmulatorOptions options;
  LastingBytes lasting;
  int64_t tokens = 0;
  bool isSpoiled = false;
  std::vector<int64_t> counts;
  std::mutex mutex;
  std::vector<std::optional<Emulator>> emulators;
};

} // namespace npu
