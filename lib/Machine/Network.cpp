// The links between a target's devices, and the routes over them (I5).
#include "npu/Machine/Network.h"

using namespace npu;

/// A mesh fills the smallest square row by row; a star has device 0 as its hub.
static bool areNeighbours(const Target &target, int64_t low, int64_t high) {
  switch (target.topology) {
  case Topology::Full:
    return true;
  case Topology::Ring:
    return high == low + 1 || high - low == target.devices - 1;
  case Topology::Mesh: {
    int64_t width = 1;
    while (width * width < target.devices)
      ++width;
    return high == low + width || (high == low + 1 && high % width != 0);
  }
  case Topology::Star:
    return low == 0;
  case Topology::Explicit:
    break;
  }
  return false;
}

static std::vector<Link> linksOf(const Target &target) {
  std::vector<Link> links = target.links;
  for (int64_t low = 0; low < target.devices; ++low)
    for (int64_t high = low + 1; high < target.devices; ++high)
      if (areNeighbours(target, low, high))
        links.push_back(
            {low, high, target.linkBytesPerCycle, target.linkLatency});
  return links;
}

Network::Network(const Target &target) : lastHop(target.devices) {
  std::vector<std::vector<unsigned>> leaving(target.devices);
  for (const Link &link : linksOf(target))
    for (auto [from, to] : {std::pair(link.first, link.second),
                            std::pair(link.second, link.first)}) {
      leaving[from].push_back(channels.size());
      channels.push_back({from, to, link.bytesPerCycle, link.latency});
    }

  for (int64_t from = 0; from < target.devices; ++from) {
    lastHop[from].resize(target.devices);
    std::vector<int64_t> reached = {from};
    for (size_t next = 0;
         next < reached.size() && std::ssize(reached) < target.devices; ++next)
      for (unsigned channel : leaving[reached[next]]) {
        int64_t to = channels[channel].to;
        if (to == from || lastHop[from][to])
          continue;
        lastHop[from][to] = channel;
        reached.push_back(to);
      }
  }
}

llvm::SmallVector<unsigned, 4> Network::route(int64_t from, int64_t to) const {
  llvm::SmallVector<unsigned, 4> hops;
  while (std::optional<unsigned> hop = lastHop[from][to]) {
    hops.push_back(*hop);
    to = channels[*hop].from;
  }
  std::reverse(hops.begin(), hops.end());
  return hops;
}
