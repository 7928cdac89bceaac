// When each instruction runs (T1 to T8). Time does not depend on the data.
#pragma once

#include "npu/Machine/Cost.h"
#include "npu/Machine/Dependencies.h"

namespace npu {

/// The last thing that held an instruction up.
enum class Wait : uint8_t {
  /// Its word had not come from DRAM, or through the decoder (T1).
  Fetch,
  /// The queue was full (T1).
  Queue,
  /// Its unit was still on the one before (T2).
  Unit,
  /// I3.
  Dependency,
  /// Its message had not arrived (I5).
  Message,
  /// Another transfer, or a fetch, had the DRAM bus (T3).
  Bus,
  /// Another message had the link (T8).
  Link
};
constexpr auto enumNames(Wait) {
  return std::array{"fetch",   "queue", "unit", "dependency",
                    "message", "bus",   "link"};
}

struct Timing {
  Cost cost;
  /// When it entered the queue.
  int64_t queued = 0;
  int64_t start = 0;
  Wait waitedFor = Wait::Fetch;
  /// The instruction behind that wait, if there is one.
  std::optional<uint32_t> waitedOn = {};

  /// When its unit is free again.
  int64_t end() const { return start + cost.cycles; }
  /// When its results are there.
  int64_t finish() const { return end() + cost.latency; }
};

/// Instruction words on a DRAM bus.
struct Fetch {
  int64_t device;
  int64_t start, end;
};

/// A message on one of Network::getChannels.
struct Hop {
  uint32_t send;
  unsigned channel;
  int64_t start, end;
};

struct Timeline {
  /// One for each instruction.
  std::vector<Timing> timings;
  /// In the order of their starts.
  std::vector<Fetch> fetches;
  std::vector<Hop> hops;
  /// From the first fetch until the last instruction finishes.
  int64_t cycles = 0;
};

/// Of verified instructions. Fails as findDependencies does.
llvm::Expected<Timeline> simulate(llvm::ArrayRef<Instruction> instructions,
                                  const Target &target);

Timeline simulate(llvm::ArrayRef<Instruction> instructions,
                  const Target &target, const Dependencies &dependencies);

/// The cycles between results when samples stream through. A device finishes
/// one sample before it fetches for the next, so this is less than `timeline`'s
/// cycles only where devices form a pipeline.
llvm::Expected<int64_t> findInterval(llvm::ArrayRef<Instruction> instructions,
                                     const Target &target,
                                     const Timeline &timeline);

} // namespace npu
