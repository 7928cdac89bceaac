// `--engine rtl`: runs each sample of an emulator on the RTL as well.
#pragma once

#include "npu/Rtl/Simulator.h"

#include <mutex>

namespace npu::rtl {

class Engine {
public:
  /// The binary must outlive it. The first run writes the waveform, if a file
  /// is named.
  explicit Engine(llvm::ArrayRef<Program> binary, std::string waveform = {})
      : binary(binary), waveform(std::move(waveform)), measured(binary.size()) {
  }

  /// Fails for a binary that the RTL cannot run. It must outlive the emulator.
  llvm::Error attachTo(EmulatorOptions &options);

  /// For each entry point, if it has run.
  std::vector<std::optional<int64_t>> cycles() const { return measured; }

private:
  llvm::Error run(const Program &program, Emulate emulate);

  llvm::ArrayRef<Program> binary;
  std::string waveform;
  std::mutex mutex;
  std::optional<Simulator> simulator;
  std::vector<std::optional<int64_t>> measured;
};

} // namespace npu::rtl
