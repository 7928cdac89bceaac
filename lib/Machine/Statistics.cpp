// Adds up a timeline by layer, device and link.
#include "npu/Machine/Statistics.h"

#include "npu/Machine/Network.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <map>

using namespace npu;

/// The bounds that an instruction can keep busy.
static constexpr size_t resourceCount = llvm::to_underlying(Bound::Latency);

static Bound resourceOf(const Cost &cost) {
  switch (cost.unit) {
  case Unit::Matrix:
    return Bound::Matrix;
  case Unit::Output:
    return Bound::Output;
  case Unit::Vector:
    return Bound::Vector;
  case Unit::Load:
  case Unit::Store:
    return cost.dramBytes > 0 ? Bound::Dram : Bound::Copy;
  case Unit::Send:
  case Unit::Receive:
    break;
  }
  return Bound::Link;
}

/// Each instruction's share of the program's cycles. A cycle is split evenly
/// among those on the first resource that is at work; one in which none is goes
/// to the instruction that starts next.
static std::vector<double> shareCycles(const Timeline &timeline) {
  struct Edge {
    int64_t time;
    bool starts;
    uint32_t index;
    auto operator<=>(const Edge &) const = default;
  };
  std::vector<Edge> edges;
  for (uint32_t index = 0; index < timeline.timings.size(); ++index) {
    edges.push_back({timeline.timings[index].start, true, index});
    edges.push_back({timeline.timings[index].end(), false, index});
  }
  llvm::sort(edges);

  std::vector<double> shares(timeline.timings.size());
  std::array<int, resourceCount> working = {};
  // What an instruction would have had, had it been at work from the start.
  std::array<double, resourceCount> earned = {};
  int64_t now = 0;
  for (auto [time, starts, index] : edges) {
    auto passed = static_cast<double>(time - std::exchange(now, time));
    auto *first = llvm::find_if(working, [](int count) { return count > 0; });
    if (first == working.end())
      shares[index] += passed;
    else
      earned[first - working.begin()] += passed / *first;
    auto own = llvm::to_underlying(resourceOf(timeline.timings[index].cost));
    working[own] += starts ? 1 : -1;
    shares[index] += starts ? -earned[own] : earned[own];
  }
  if (!edges.empty())
    shares[edges.back().index] += static_cast<double>(timeline.cycles - now);
  return shares;
}

static void attributeCycles(const Program &program, Statistics &statistics) {
  struct Tally {
    double share = 0;
    std::array<int64_t, resourceCount> busy = {};
  };
  std::vector<Tally> tallies(statistics.layers.size());
  const Timeline &timeline = statistics.timeline;
  for (auto [instruction, timing, share] : llvm::zip(
           program.instructions, timeline.timings, shareCycles(timeline))) {
    Tally &tally = tallies[instruction.layer];
    tally.share += share;
    tally.busy[llvm::to_underlying(resourceOf(timing.cost))] +=
        timing.cost.cycles;
  }
  // Rounding the running sum keeps the total.
  double sum = 0;
  for (auto [layer, tally] : llvm::zip(statistics.layers, tallies)) {
    layer.cycles = std::llround(sum + tally.share) - std::llround(sum);
    sum += tally.share;
    auto *busiest = llvm::max_element(tally.busy);
    layer.bound = layer.cycles == 0 ? Bound::Hidden
                  : 2 * *busiest < layer.cycles
                      ? Bound::Latency
                      : static_cast<Bound>(busiest - tally.busy.begin());
  }
}

static void countInstructions(const Program &program, Statistics &statistics) {
  const Target &target = program.target;
  for (auto [instruction, timing] :
       llvm::zip(program.instructions, statistics.timeline.timings)) {
    const Cost &cost = timing.cost;
    LayerStatistics &layer = statistics.layers[instruction.layer];
    DeviceStatistics &device = statistics.devices[instruction.device];
    Energy energy = energyOf(instruction, cost, target);
    int64_t dramBytes = dramBytesOf(instruction, cost, target);
    auto count = [&](auto &figures) {
      ++figures.instructions;
      figures.dramBytes += dramBytes;
      figures.energy += energy;
    };
    count(statistics);
    count(layer);
    count(device);
    device.busyCycles[llvm::to_underlying(cost.unit)] += cost.cycles;
    if (cost.dramBytes > 0)
      device.busCycles += cost.cycles;
  }
  for (const Fetch &fetch : statistics.timeline.fetches)
    statistics.devices[fetch.device].busCycles += fetch.end - fetch.start;
}

static void countLeakage(Statistics &statistics) {
  const Target &target = statistics.target;
  statistics.energy.leakage = leakageOf(statistics.cycles, target);
  for (LayerStatistics &layer : statistics.layers)
    layer.energy.leakage = leakageOf(layer.cycles, target);
  for (DeviceStatistics &device : statistics.devices)
    device.energy.leakage =
        statistics.energy.leakage / static_cast<double>(target.devices);
}

static double ratio(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

static void countMacs(const Program &program, Statistics &statistics) {
  const Target &target = program.target;
  auto cells =
      static_cast<double>(target.units * target.lanes * target.devices);
  auto setRatios = [&](Figures &figures, double passes) {
    auto macs = static_cast<double>(figures.macs);
    figures.utilization =
        ratio(macs, static_cast<double>(figures.cycles) * cells);
    // A mean that is just at a bound should not pass it by a rounding error.
    figures.passesPerMac = std::round(ratio(passes, macs) * 1e9) / 1e9;
  };
  double allPasses = 0;
  for (auto [source, layer] : llvm::zip(program.layers, statistics.layers)) {
    double passes = source.passes * static_cast<double>(source.macs);
    layer.name = source.name;
    layer.macs = source.macs;
    layer.weightBytes = source.weightBytes;
    setRatios(layer, passes);
    statistics.macs += source.macs;
    statistics.weightBytes += source.weightBytes;
    allPasses += passes;
  }
  setRatios(statistics, allPasses);
}

static std::vector<LinkStatistics> countLinks(const Program &program,
                                              const Timeline &timeline) {
  std::map<unsigned, LinkStatistics> used;
  Network network(program.target);
  for (const Hop &hop : timeline.hops) {
    LinkStatistics &link = used[hop.channel];
    link.from = network.getChannels()[hop.channel].from;
    link.to = network.getChannels()[hop.channel].to;
    ++link.messages;
    link.bytes += messageBytes(
        std::get<Send>(program.instructions[hop.send].body), program.target);
    link.busyCycles += hop.end - hop.start;
  }
  auto links = llvm::make_second_range(used);
  return {links.begin(), links.end()};
}

static HostTransfer countHost(llvm::ArrayRef<Binding> bindings,
                              const Target &target) {
  int64_t bytes = 0;
  for (const Binding &binding : bindings)
    bytes += binding.bytes();
  if (bytes == 0)
    return {};
  return {bytes, llvm::divideCeilSigned(bytes, target.linkBytesPerCycle) +
                     target.linkLatency};
}

llvm::Expected<Statistics> npu::measure(const Program &program) {
  const Target &target = program.target;
  Statistics statistics;
  Timeline &timeline = statistics.timeline;
  if (auto error = simulate(program.instructions, target).moveInto(timeline))
    return error;
  if (auto error = findInterval(program.instructions, target, timeline)
                       .moveInto(statistics.intervalCycles))
    return error;
  statistics.target = target;
  statistics.area = Area::of(target);
  statistics.timingOnly = program.timingOnly;
  statistics.entry = program.entry;
  for (const LastingRegion &region : program.lasting)
    statistics.stateBytes += region.bytes;
  statistics.cycles = timeline.cycles;
  // A program that names no layers is one layer with no name.
  statistics.layers.resize(std::max<size_t>(program.layers.size(), 1));
  statistics.devices.resize(target.devices);

  attributeCycles(program, statistics);
  countInstructions(program, statistics);
  countLeakage(statistics);
  countMacs(program, statistics);
  statistics.links = countLinks(program, timeline);
  statistics.hostInput = countHost(program.inputs, target);
  statistics.hostOutput = countHost(program.outputs, target);
  return statistics;
}

llvm::Expected<std::vector<Statistics>>
npu::measureAll(llvm::ArrayRef<Program> binary) {
  std::vector<Statistics> all;
  for (const Program &program : binary)
    if (llvm::Error error = measure(program).moveInto(all.emplace_back()))
      return error;
  return all;
}
