// The figures of one inference: for the program, and by layer, device and link.
#pragma once

#include "npu/Machine/Area.h"
#include "npu/Machine/Energy.h"
#include "npu/Machine/Program.h"
#include "npu/Machine/Timeline.h"

namespace npu {

/// Every report says this.
inline constexpr const char *modelNotice =
    "Estimates, not from silicon: cycles (links aside) and logic area are "
    "checked against RTL, and energy is not.";

/// What a layer keeps busiest.
enum class Bound : uint8_t {
  Matrix,
  Output,
  Vector,
  Dram,
  /// Copies from buffer to buffer.
  Copy,
  Link,
  /// Nothing, for even half of its cycles.
  Latency,
  /// It has no cycles of its own: other layers' work covers it.
  Hidden
};
constexpr auto enumNames(Bound) {
  return std::array{"matrix", "output", "vector",  "dram",
                    "copy",   "link",   "latency", "hidden"};
}

/// What the whole program and each layer have in common. Ratios are 0 where
/// there are no multiply-accumulates.
struct Figures {
  int64_t cycles = 0;
  int64_t macs = 0;
  double utilization = 0;
  double passesPerMac = 0;
  int64_t instructions = 0;
  int64_t weightBytes = 0;
  /// Instruction words included.
  int64_t dramBytes = 0;
  Energy energy;
};

/// Layers overlap in time, so each cycle goes to those on the foremost unit at
/// work, matrix first. The layers' cycles then add up to the program's.
struct LayerStatistics : Figures {
  std::string name;
  Bound bound = Bound::Hidden;
};

struct DeviceStatistics {
  int64_t instructions = 0;
  /// By Unit.
  std::array<int64_t, unitCount> busyCycles = {};
  /// Its share of the DRAM bus, fetches included.
  int64_t busCycles = 0;
  int64_t dramBytes = 0;
  Energy energy;
};

/// One direction of a link that carries something.
struct LinkStatistics {
  int64_t from = 0;
  int64_t to = 0;
  int64_t messages = 0;
  int64_t bytes = 0;
  int64_t busyCycles = 0;
};

/// One direction of the host's link (I6), which no other figure counts.
struct HostTransfer {
  int64_t bytes = 0;
  int64_t cycles = 0;
};

struct Statistics : Figures {
  Target target;
  Area area;
  bool timingOnly = false;
  EntryPoint entry;
  /// Of all lasting regions.
  int64_t stateBytes = 0;
  int64_t intervalCycles = 0;
  /// In the order of Program::layers.
  std::vector<LayerStatistics> layers;
  std::vector<DeviceStatistics> devices;
  std::vector<LinkStatistics> links;
  HostTransfer hostInput, hostOutput;
  Timeline timeline;

  double seconds() const {
    return static_cast<double>(cycles) / 1e6 /
           static_cast<double>(target.clockMhz);
  }
};

/// Of a verified program.
llvm::Expected<Statistics> measure(const Program &program);
/// The same for each entry point.
llvm::Expected<std::vector<Statistics>>
measureAll(llvm::ArrayRef<Program> binary);

/// What running samples adds to the statistics.
struct RunFigures {
  /// The entry point whose figures come first.
  size_t shown = 0;
  /// How often each ran, if any did.
  std::vector<int64_t> runs = {};
  std::optional<double> top1 = {};
  /// For each entry point: the cycles that it took on the RTL, if it ran there.
  std::vector<std::optional<int64_t>> rtlCycles = {};

  std::optional<int64_t> rtlCyclesOf(size_t entry) const {
    return rtlCycles.empty() ? std::nullopt : rtlCycles[entry];
  }
};

/// The JSON of `npu-run --stats`.
void writeJson(llvm::ArrayRef<Statistics> entries, llvm::raw_ostream &out,
               const RunFigures &run = {});

/// A few lines for the terminal.
void printSummary(llvm::ArrayRef<Statistics> entries, llvm::raw_ostream &out,
                  const RunFigures &run = {});

} // namespace npu
