// The cycles between results when samples stream through a pipeline of devices.
#include "npu/Machine/Timeline.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

using namespace npu;
using Instructions = llvm::ArrayRef<Instruction>;

/// For each device, those that its messages reach, directly or through others.
static std::vector<llvm::BitVector> findDownstream(Instructions instructions,
                                                   const Target &target) {
  std::vector downstream(target.devices, llvm::BitVector(target.devices));
  for (const Instruction &instruction : instructions)
    if (const auto *send = std::get_if<Send>(&instruction.body))
      downstream[instruction.device].set(send->peer);
  for (int64_t via = 0; via < target.devices; ++via)
    for (llvm::BitVector &reached : downstream)
      if (reached[via])
        reached |= downstream[via];
  return downstream;
}

// In the steady state each stage of a pipeline works on its own sample, and has
// its input from the round before. So a round is the program with those
// messages already there, and its stages still compete for buses and links.
llvm::Expected<int64_t> npu::findInterval(Instructions instructions,
                                          const Target &target,
                                          const Timeline &timeline) {
  if (timeline.hops.empty() || target.control == Sharing::Shared)
    return timeline.cycles;
  llvm::Expected<Dependencies> dependencies =
      findDependencies(instructions, target);
  if (!dependencies)
    return dependencies.takeError();
  std::vector downstream = findDownstream(instructions, target);
  for (auto [instruction, earlier] : llvm::zip(instructions, *dependencies))
    llvm::erase_if(earlier, [&](Dependency dependency) {
      int64_t sender = instructions[dependency.on].device;
      return sender != instruction.device &&
             !downstream[instruction.device][sender];
    });

  Timeline round = simulate(instructions, target, *dependencies);
  int64_t interval = round.cycles;
  llvm::DenseMap<unsigned, int64_t> busy;
  for (const Hop &hop : round.hops)
    interval = std::max(interval, busy[hop.channel] += hop.end - hop.start);
  return std::min(interval, timeline.cycles);
}
