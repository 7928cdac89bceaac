// A dataset as the inputs of a program, and a run over all of it.
#pragma once

#include "npu/Data/Samples.h"
#include "npu/Emulator/Watch.h"

namespace npu {

/// An output that becomes an input of the next sample.
struct Feedback {
  std::string output;
  std::string input;
};

class Feed {
public:
  /// An input that is fed back starts from the data's first sample, or from
  /// zeros if the data lacks it. Refuses a wrong value for a frozen input. The
  /// program must outlive the feed.
  static llvm::Expected<Feed> bind(const Program &program,
                                   const Dataset &dataset,
                                   llvm::ArrayRef<Feedback> feedback = {},
                                   RandomState random = {});

  size_t size() const { return samples.size(); }
  /// See Column::repeats.
  size_t repeats() const { return samples.repeats(); }

  /// An array for each of Program::inputs, before any feedback.
  llvm::Expected<std::vector<HostArray>> read(size_t sample) const;

  /// Passes each result to `watch` and then to `sink`, in order.
  llvm::Error run(Emulator &emulator, unsigned threads, Watch &watch,
                  Emulator::Sink sink) const;

private:
  /// Indices into Program::outputs and Program::inputs.
  struct Loop {
    size_t output, input;
  };

  explicit Feed(const Program &program) : program(&program) {}
  llvm::Error addLoop(const Feedback &feedback);
  llvm::Error runInTurn(Emulator &emulator, Emulator::Sink sink) const;

  const Program *program;
  Samples samples;
  std::vector<Loop> loops;
  /// For each of Program::inputs, whether `samples` has it.
  std::vector<bool> isGiven;
};

/// For whoever runs a program that has Program::timingOnly.
inline std::string timingOnlyWarning(const std::string &programName) {
  return programName + " was calibrated on random data: its time and energy "
                       "hold, but its outputs mean nothing";
}

} // namespace npu
