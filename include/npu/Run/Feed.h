// A dataset as the inputs of a binary, and a run over all of it.
#pragma once

#include "npu/Data/Samples.h"
#include "npu/Emulator/Session.h"
#include "npu/Support/Wildcard.h"

namespace npu {

class Feed {
public:
  /// An input that is fed back starts from the data's first sample, or from
  /// zeros if the data lacks it. Refuses shapes that no entry point takes, and
  /// a wrong value for a frozen input. The session must outlive the feed.
  static llvm::Expected<Feed> bind(Session &session, const Dataset &dataset,
                                   llvm::ArrayRef<Feedback> feedback = {},
                                   RandomState random = {});

  size_t size() const { return samples.size(); }
  /// See Column::repeats.
  size_t repeats() const { return samples.repeats(); }
  /// The entry point that the first sample starts with.
  size_t firstEntry() const { return entry; }
  /// With the shapes that each sample gives.
  llvm::ArrayRef<Port> outputs() const { return outputPorts; }

  /// An array for each of Program::inputs, before any feedback.
  llvm::Expected<std::vector<HostArray>> read(size_t sample) const;

  /// Whether samples depend on those before, and so run one by one.
  bool isStream() const { return session->hasState() || !loops.empty(); }
  /// Starts the stream afresh after each so many samples.
  void resetEvery(size_t count) { period = count; }
  /// Sees a sample's inputs first, on the thread that will run it.
  using Preview =
      llvm::function_ref<llvm::Error(size_t, llvm::ArrayRef<HostArray>)>;
  /// Passes each result to `watch` and then to `sink`, in order.
  llvm::Error run(unsigned threads, Watch &watch, Emulator::Sink sink,
                  Preview preview = {}) const;

private:
  /// Indices into Program::outputs and Program::inputs.
  struct Loop {
    size_t output, input;
  };

  explicit Feed(Session &session) : session(&session) {}
  llvm::Error addLoop(const Feedback &feedback);
  llvm::Error choosePorts(const Dataset &dataset);
  llvm::Error bindChecked(const Dataset &dataset);
  llvm::Expected<Inference> runNext(size_t sample,
                                    std::vector<HostArray> inputs, Watch &watch,
                                    llvm::ArrayRef<HostArray> previous) const;

  Session *session;
  Samples samples;
  size_t entry = 0, period = SIZE_MAX;
  std::vector<Port> inputPorts, outputPorts;
  std::vector<Loop> loops;
  /// For each of Program::inputs, whether `samples` has it.
  std::vector<bool> isGiven;
  /// The data's own values of the inputs that the device makes, by name.
  std::vector<std::pair<std::string, Samples>> made;
};

/// For whoever runs a program that has Program::timingOnly.
inline std::string timingOnlyWarning(const std::string &programName) {
  return programName + " was calibrated on random data: its time and energy "
                       "hold, but its outputs mean nothing";
}

} // namespace npu
