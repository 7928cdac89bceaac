// A discrete-event model of T1 to T8.
#include "npu/Machine/Timeline.h"

#include "npu/Machine/Encoding.h"
#include "npu/Machine/Network.h"
#include "npu/Support/Arithmetic.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <queue>

using namespace npu;

namespace {

using Instructions = llvm::ArrayRef<Instruction>;

/// From a word's arrival in the cache to its place in the queue (T1).
constexpr int64_t decoderLatency = 8;

/// The decoder takes a piece of the word in a cycle, and then each axis.
int64_t decoderCycles(int64_t bytes) {
  return std::max<int64_t>(bytes / instructionAlignment,
                           std::tuple_size_v<Extents>);
}

/// What happens within one cycle happens in this order, and then by subject.
enum class Step : uint8_t { Finish, Decode, Forward, Issue, GrantBus };

struct Event {
  int64_t time;
  Step step;
  /// A stream for Decode, a bus for GrantBus, and else an instruction.
  uint32_t subject;

  auto operator<=>(const Event &) const = default;
};

/// An instruction stream, its cache and its decoder (T1).
struct InstructionStream {
  std::vector<uint32_t> instructions;
  /// Where each one's word ends in the stream, after a leading zero.
  std::vector<int64_t> offsets = {0};
  /// When each word that has been asked for is in the cache.
  std::vector<int64_t> arrivals;
  int64_t fetchedBytes = 0;
  size_t decoded = 0;
  int64_t decoderFree = 0;
  bool isAwake = false;
};

/// The instructions of one unit of one device (T2).
struct UnitLine {
  std::deque<uint32_t> waiting;
  /// Whether the first of them has its cycle of issue.
  bool isIssuing = false;
  std::optional<uint32_t> previous;
};

struct DeviceUnits {
  std::array<UnitLine, unitCount> units;
  int64_t unfinished = 0;
  /// The last instruction whose finish made room in a full queue.
  std::optional<uint32_t> madeRoom;
};

/// A DRAM bus or a channel: it serves one at a time.
struct Wire {
  int64_t free = 0;
  std::optional<uint32_t> lastUser;
};

struct Bus : Wire {
  std::vector<uint32_t> streams;
  std::deque<uint32_t> requests;
  bool isAwake = false;
};

struct Message {
  /// The channels still to cross, last first.
  llvm::SmallVector<unsigned, 4> route;
  std::optional<int64_t> arrival;
};

class Simulator {
public:
  Simulator(Instructions instructions, const Target &target,
            const Dependencies &dependencies);
  Timeline run();

private:
  void wakeDecoder(uint32_t stream);
  void wakeBus(uint32_t bus);
  void decode(uint32_t index);
  int64_t roomInCache(const InstructionStream &stream) const;
  void fetch(uint32_t index);

  void planIssue(UnitLine &line);
  std::optional<std::pair<int64_t, Wait>>
  releaseOf(Dependency dependency, const Instruction &waiter) const;
  void issue(uint32_t index);
  void grantBus(uint32_t index);
  void start(uint32_t index, int64_t time);
  void startOn(Wire &wire, uint32_t index, Wait reason);
  void forward(uint32_t index);
  void finish(uint32_t index);

  DeviceUnits &deviceOf(uint32_t index) {
    return devices[instructions[index].device];
  }
  UnitLine &lineOf(uint32_t index) {
    return deviceOf(index)
        .units[llvm::to_underlying(timeline.timings[index].cost.unit)];
  }

  Instructions instructions;
  const Target &target;
  const Dependencies &dependencies;
  Network network;

  int64_t now = 0;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events;
  std::vector<InstructionStream> streams;
  std::vector<DeviceUnits> devices;
  std::vector<Bus> buses;
  std::vector<Wire> channels;
  llvm::DenseMap<uint32_t, Message> messages;
  llvm::BitVector hasStarted;
  Timeline timeline;
};

} // namespace

Simulator::Simulator(Instructions instructions, const Target &target,
                     const Dependencies &dependencies)
    : instructions(instructions), target(target), dependencies(dependencies),
      network(target), streams(target.devices), devices(target.devices),
      buses(target.devices), channels(network.getChannels().size()),
      hasStarted(instructions.size()) {
  timeline.timings.reserve(instructions.size());
  for (auto [index, instruction] : llvm::enumerate(instructions)) {
    timeline.timings.push_back({costOf(instruction, target)});
    InstructionStream &stream = streams[target.streamOf(instruction.device)];
    stream.instructions.push_back(index);
    stream.offsets.push_back(stream.offsets.back() +
                             encodedSize(instruction.body));
  }
  for (uint32_t stream = 0; stream < streams.size(); ++stream) {
    buses[target.dramOf(stream)].streams.push_back(stream);
    wakeBus(target.dramOf(stream));
  }
}

Timeline Simulator::run() {
  while (!events.empty()) {
    auto [time, step, subject] = events.top();
    events.pop();
    now = time;
    switch (step) {
    case Step::Finish:
      finish(subject);
      break;
    case Step::Decode:
      decode(subject);
      break;
    case Step::Forward:
      forward(subject);
      break;
    case Step::Issue:
      issue(subject);
      break;
    case Step::GrantBus:
      grantBus(subject);
      break;
    }
  }
  return std::move(timeline);
}

void Simulator::wakeBus(uint32_t bus) {
  if (!std::exchange(buses[bus].isAwake, true))
    events.push({std::max(now, buses[bus].free), Step::GrantBus, bus});
}

/// T1: one instruction at a time, once its word has come and its queue has
/// room.
void Simulator::wakeDecoder(uint32_t index) {
  InstructionStream &stream = streams[index];
  if (stream.isAwake || stream.decoded == stream.arrivals.size() ||
      deviceOf(stream.instructions[stream.decoded]).unfinished ==
          target.queueDepth)
    return;
  stream.isAwake = true;
  events.push(
      {std::max({now, stream.decoderFree, stream.arrivals[stream.decoded]}),
       Step::Decode, index});
}

void Simulator::decode(uint32_t index) {
  InstructionStream &stream = streams[index];
  uint32_t instruction = stream.instructions[stream.decoded];
  DeviceUnits &device = deviceOf(instruction);
  Timing &timing = timeline.timings[instruction];
  timing.queued = now;
  if (now > std::max(stream.decoderFree, stream.arrivals[stream.decoded])) {
    timing.waitedFor = Wait::Queue;
    timing.waitedOn = device.madeRoom;
  }
  ++device.unfinished;
  lineOf(instruction).waiting.push_back(instruction);
  planIssue(lineOf(instruction));

  ++stream.decoded;
  if (size_t next = stream.decoded; next < stream.instructions.size())
    stream.decoderFree =
        now + decoderCycles(stream.offsets[next + 1] - stream.offsets[next]);
  stream.isAwake = false;
  wakeDecoder(index);
  wakeBus(target.dramOf(index));
}

/// In whole bursts. The next word is fetched even if its bursts overfill it.
int64_t Simulator::roomInCache(const InstructionStream &stream) const {
  if (stream.arrivals.size() == stream.instructions.size())
    return 0;
  int64_t burst = target.dramBurst;
  int64_t bursts = std::clamp(
      (stream.offsets[stream.decoded] + target.instructionCache) / burst,
      ceilDiv(stream.offsets[stream.decoded + 1], burst),
      ceilDiv(stream.offsets.back(), burst));
  return bursts * burst - stream.fetchedBytes;
}

/// A word is there `dram_latency` after the burst that completes it.
void Simulator::fetch(uint32_t index) {
  InstructionStream &stream = streams[index];
  int64_t first = stream.fetchedBytes;
  stream.fetchedBytes += roomInCache(stream);
  auto crossed = [&](int64_t offset) {
    int64_t bytes = roundUp(offset - first, target.dramBurst);
    return now + ceilDiv(bytes, target.dramBytesPerCycle);
  };
  for (int64_t end :
       llvm::drop_begin(stream.offsets, stream.arrivals.size() + 1)) {
    if (end > stream.fetchedBytes)
      break;
    stream.arrivals.push_back(crossed(end) + target.dramLatency +
                              decoderLatency);
  }
  Wire &bus = buses[target.dramOf(index)];
  bus = {crossed(stream.fetchedBytes), std::nullopt};
  timeline.fetches.push_back({index, now, bus.free});
  wakeDecoder(index);
}

/// When a dependency lets its waiter go, if that is known yet.
std::optional<std::pair<int64_t, Wait>>
Simulator::releaseOf(Dependency dependency, const Instruction &waiter) const {
  if (!hasStarted[dependency.on])
    return std::nullopt;
  const Timing &earlier = timeline.timings[dependency.on];
  if (instructions[dependency.on].device == waiter.device)
    return {{dependency.orderOnly ? earlier.end() : earlier.finish(),
             Wait::Dependency}};
  if (std::optional<int64_t> arrival = messages.at(dependency.on).arrival)
    return {{*arrival, Wait::Message}};
  return std::nullopt;
}

/// T2: sets the cycle in which a unit's next instruction issues, as soon as all
/// that it waits for have started.
void Simulator::planIssue(UnitLine &line) {
  if (line.isIssuing || line.waiting.empty())
    return;
  uint32_t index = line.waiting.front();
  Timing timing = timeline.timings[index];
  timing.start = timing.queued;
  auto waitUntil = [&](int64_t time, Wait reason, uint32_t on) {
    if (time <= timing.start)
      return;
    timing.start = time;
    timing.waitedFor = reason;
    timing.waitedOn = on;
  };
  if (line.previous) {
    // The load unit changes between DRAM and the buffers only when empty.
    const Timing &previous = timeline.timings[*line.previous];
    bool changes = (previous.cost.dramBytes > 0) != (timing.cost.dramBytes > 0);
    waitUntil(changes ? previous.finish() : previous.end(), Wait::Unit,
              *line.previous);
  }
  // The latest are the likeliest not to have started.
  for (Dependency dependency : llvm::reverse(dependencies[index])) {
    auto release = releaseOf(dependency, instructions[index]);
    if (!release)
      return;
    waitUntil(release->first, release->second, dependency.on);
  }
  timeline.timings[index] = timing;
  line.isIssuing = true;
  events.push({timing.start, Step::Issue, index});
}

void Simulator::issue(uint32_t index) {
  const Instruction &instruction = instructions[index];
  if (const auto *send = std::get_if<Send>(&instruction.body)) {
    auto &route = messages[index].route;
    route = network.route(instruction.device, send->peer);
    std::ranges::reverse(route);
    forward(index);
  } else if (timeline.timings[index].cost.dramBytes > 0) {
    buses[target.dramOf(instruction.device)].requests.push_back(index);
    wakeBus(target.dramOf(instruction.device));
  } else {
    start(index, now);
  }
}

/// T3: instruction words go first, and transfers in the order of their issue.
void Simulator::grantBus(uint32_t index) {
  Bus &bus = buses[index];
  bus.isAwake = false;
  auto hungry = llvm::find_if(bus.streams, [&](uint32_t stream) {
    return roomInCache(streams[stream]) > 0;
  });
  if (hungry != bus.streams.end()) {
    fetch(*hungry);
  } else if (!bus.requests.empty()) {
    startOn(bus, bus.requests.front(), Wait::Bus);
    bus.requests.pop_front();
  } else {
    return;
  }
  wakeBus(index);
}

/// T8: a message crosses each link whole before it joins the queue of the next.
/// Its send holds the unit for the first.
void Simulator::forward(uint32_t index) {
  Message &message = messages[index];
  unsigned hop = message.route.pop_back_val();
  const Channel &channel = network.getChannels()[hop];
  const auto &send = std::get<Send>(instructions[index].body);
  int64_t cycles = std::max<int64_t>(
      ceilDiv(messageBytes(send, target), channel.bytesPerCycle), 1);
  Wire &wire = channels[hop];
  if (hasStarted[index]) {
    wire = {std::max(now, wire.free) + cycles, index};
  } else {
    timeline.timings[index].cost = {Unit::Send, cycles, channel.latency};
    startOn(wire, index, Wait::Link);
  }
  timeline.hops.push_back({index, hop, wire.free - cycles, wire.free});

  int64_t arrival = wire.free + channel.latency;
  if (!message.route.empty()) {
    events.push({arrival, Step::Forward, index});
    return;
  }
  message.arrival = arrival;
  planIssue(devices[send.peer].units[llvm::to_underlying(Unit::Receive)]);
}

void Simulator::startOn(Wire &wire, uint32_t index, Wait reason) {
  Timing &timing = timeline.timings[index];
  if (wire.free > timing.start) {
    timing.waitedFor = reason;
    timing.waitedOn = wire.lastUser;
  }
  start(index, std::max(now, wire.free));
  wire = {timing.end(), index};
}

void Simulator::start(uint32_t index, int64_t time) {
  Timing &timing = timeline.timings[index];
  timing.start = time;
  hasStarted.set(index);
  events.push({timing.finish(), Step::Finish, index});

  UnitLine &line = lineOf(index);
  line.waiting.pop_front();
  line.isIssuing = false;
  line.previous = index;
  for (UnitLine &each : deviceOf(index).units)
    planIssue(each);
}

void Simulator::finish(uint32_t index) {
  timeline.cycles = now;
  DeviceUnits &device = deviceOf(index);
  if (device.unfinished-- == target.queueDepth)
    device.madeRoom = index;
  wakeDecoder(target.streamOf(instructions[index].device));
}

llvm::Expected<Timeline> npu::simulate(Instructions instructions,
                                       const Target &target) {
  llvm::Expected<Dependencies> dependencies =
      findDependencies(instructions, target);
  if (!dependencies)
    return dependencies.takeError();
  return simulate(instructions, target, *dependencies);
}

Timeline npu::simulate(Instructions instructions, const Target &target,
                       const Dependencies &dependencies) {
  return Simulator(instructions, target, dependencies).run();
}
