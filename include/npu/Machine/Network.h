// The links between a target's devices, and the routes over them (I5).
#pragma once

#include "npu/Machine/Target.h"

namespace npu {

/// One direction of a link.
struct Channel {
  int64_t from = 0;
  int64_t to = 0;
  int64_t bytesPerCycle = 0;
  int64_t latency = 0;
};

class Network {
public:
  /// The target's links must name its own devices.
  explicit Network(const Target &target);

  /// Both directions of each link, side by side.
  llvm::ArrayRef<Channel> getChannels() const { return channels; }

  /// The channels on the way with the fewest hops; of several, the one whose
  /// links come first. Empty if there is no way, or none is needed.
  llvm::SmallVector<unsigned, 4> route(int64_t from, int64_t to) const;

private:
  std::vector<Channel> channels;
  /// `lastHop[from][to]` is the channel on which a message arrives.
  std::vector<std::vector<std::optional<unsigned>>> lastHop;
};

} // namespace npu
