// The weights of a matrix instruction, decoded for the kernel.
#pragma once

#include "Digits.h"
#include "Fast.h"

#include <mutex>
#include <unordered_map>

namespace npu::fast {

/// All that decoded weights depend on.
struct WeightSource {
  const uint8_t *bytes;
  Format format;
  int64_t stride, lanes, depth;
  uint64_t skip;
  /// The neurons that they meet lie together in runs of this many, and the
  /// first weight meets neuron `phase` of one.
  int64_t run, phase;
  bool depthwise;
  /// Whether so few positions use them that reading them is what takes the
  /// time.
  bool hasFewUses;
  Format neurons;
  int64_t units, accumulatorBits;
  Simd simd;

  bool operator==(const WeightSource &) const = default;
};

struct Weights {
  /// What one pass of the kernel takes of them: a limb, in groups that fill 32
  /// bits. Groups that are zero in every lane are left out.
  struct Layout {
    unsigned shift = 0;
    /// The index of each group's first weight.
    std::vector<int32_t> firsts = {};
    /// By group and lane. The last group has the sum of each lane's weights.
    Buffer<int32_t> groups = {};
  };

  static Weights decode(const WeightSource &source, Scratch &scratch);

  std::vector<Layout> limbs;
  /// The neurons are to come as these limbs: words, or else single digits.
  Format neurons;
  std::vector<Limb> planes;
  bool takesWords = false;
  /// No sum of products is larger.
  double bound = 0;
};

/// Constant weights stay decoded, once for all instructions and entry points
/// that have them.
class WeightCache {
public:
  explicit WeightCache(int64_t budget) : room(budget) {}

  /// Null once the budget is spent.
  std::shared_ptr<const Weights> find(const WeightSource &source,
                                      Scratch &scratch);

private:
  std::mutex mutex;
  int64_t room;
  std::unordered_multimap<
      const uint8_t *, std::pair<WeightSource, std::shared_ptr<const Weights>>>
      known;
};

} // namespace npu::fast
