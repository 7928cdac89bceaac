// Quantities over time, at the resolution of a chart.
#include "Profile.h"

#include "npu/Machine/Dependencies.h"

#include <numeric>

using namespace npu;
using namespace npu::report;

void Profile::change(int64_t cycle, double step) {
  double place = static_cast<double>(cycle) * slicesPerCycle;
  size_t slice = std::min(static_cast<size_t>(place), slices);
  double before = place - static_cast<double>(slice);
  steps[slice] += step * (1 - before);
  steps[slice + 1] += step * before;
}

std::vector<double> Profile::means() const {
  std::vector<double> levels(slices);
  std::partial_sum(steps.begin(), steps.begin() + slices, levels.begin());
  return levels;
}

namespace {

/// The life of what one small part of a memory holds.
struct Life {
  int64_t written = 0;
  int64_t lastUse = 0;
  /// Whether a write starts a new life.
  bool isSpent = true;
};

} // namespace

Profile report::occupancy(const Program &program, const Timeline &timeline,
                          Memory memory) {
  const Target &target = program.target;
  int64_t size = sizeOf(memory, target), parts = std::min<int64_t>(size, 1024);
  std::vector<Life> lives(parts * target.devices);
  Profile profile(timeline.cycles);
  auto bury = [&](const Life &life) {
    profile.add(life.written, life.lastUse,
                1.0 / static_cast<double>(lives.size()));
  };

  for (auto [instruction, timing] :
       llvm::zip(program.instructions, timeline.timings))
    for (const Access &access : accessesOf(instruction.body)) {
      if (access.memory != memory)
        continue;
      for (int64_t part = access.begin * parts / size;
           part <= (access.end - 1) * parts / size; ++part) {
        Life &life = lives[instruction.device * parts + part];
        bool isFirstUse = life.lastUse == 0;
        if (isFirstUse ||
            (access.writes && life.isSpent && timing.start > life.lastUse))
          bury(std::exchange(life, {timing.start, timing.start}));
        life.lastUse = std::max(life.lastUse, timing.finish());
        life.isSpent = !access.writes;
      }
    }
  llvm::for_each(lives, bury);
  return profile;
}
