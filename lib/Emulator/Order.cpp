// Sorts the graph of dependencies.
#include "Order.h"

#include "npu/Machine/Dependencies.h"

#include <numeric>
#include <queue>
#include <random>

using namespace npu;

llvm::Expected<std::vector<uint32_t>>
npu::findOrder(const Program &program, std::optional<uint64_t> seed) {
  std::vector<uint32_t> order(program.instructions.size());
  std::iota(order.begin(), order.end(), 0);
  if (!seed && program.target.devices == 1)
    return order;
  auto dependencies = findDependencies(program.instructions, program.target);
  if (!dependencies)
    return dependencies.takeError();

  // An instruction keeps its rank while it waits, so one of a high rank is
  // overtaken by everything that may overtake it.
  using Ranked = std::pair<uint64_t, uint32_t>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> ready;
  std::mt19937_64 random(seed.value_or(0));
  auto release = [&](uint32_t index) {
    ready.emplace(seed ? random() : 0, index);
  };

  std::vector<llvm::SmallVector<uint32_t, 4>> waiters(order.size());
  std::vector<size_t> pending(order.size());
  for (uint32_t index : order) {
    for (const Dependency &dependency : (*dependencies)[index])
      waiters[dependency.on].push_back(index);
    pending[index] = (*dependencies)[index].size();
    if (pending[index] == 0)
      release(index);
  }
  order.clear();
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (uint32_t waiter : waiters[order.back()])
      if (--pending[waiter] == 0)
        release(waiter);
  }
  return order;
}
