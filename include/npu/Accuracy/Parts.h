// Divides a tensor into parts that each have a scale of their own, so that
// large values cannot hide the errors of small ones.
#pragma once

#include "npu/Accuracy/Difference.h"
#include "npu/Machine/Port.h"

#include <variant>

namespace npu {

/// A tensor's elements in one sample, in the device's order.
using Floats = std::vector<float>;
/// The part that each element is in.
using PartNumbers = std::vector<uint8_t>;

/// Powers are those of one element, on average.
struct Part {
  /// What follows the tensor's name, such as `[:, 4:12]`. Empty for the whole.
  std::string description;
  /// Its elements in one sample, on average.
  double size = 0;
  double signal = 0;
  /// The noise of the best constant answer, if the part varies between samples.
  std::optional<double> variation = {};
  /// Probabilities that are nearly always zero count as having this much of
  /// both.
  double leastSignal = 0;
};

/// The float model's values of one tensor, from which its parts are found.
struct Observations {
  /// Its shape, and the order of its axes on the device.
  Port port;
  std::vector<Floats> samples;
  /// The same with zeros for the logits of a final softmax or sigmoid, which
  /// shows the scale of classes that never occur. Empty if there are no logits.
  std::vector<Floats> neutral = {};
  /// Counted from 1, for a tensor that joins results of different kinds.
  PartNumbers origins = {};
};

/// Rules that pick some of a part's elements.
namespace rule {
/// Those at some indices of an axis, whose neighbours are `stride` apart.
struct AtIndices {
  int64_t stride;
  std::vector<uint8_t> isPicked;
};
/// Those that have one value, as under a mask.
struct EqualTo {
  float fill;
};
/// Those in runs of `length` whose mean square is over a limit.
struct LouderThan {
  int64_t length;
  double power;
};
} // namespace rule
using Rule = std::variant<rule::AtIndices, rule::EqualTo, rule::LouderThan>;

/// Part 0 is the whole tensor. An element is in at most one other part.
struct Parts {
  /// Moves the elements that a rule picks from one group to another.
  struct Split {
    Rule rule;
    uint8_t from, to;
  };

  std::vector<Part> list;
  /// Elements start in the groups of their origins, and then take each split.
  PartNumbers origins;
  std::vector<Split> splits;
  /// For each group, its part, or 0 if it is not judged alone.
  std::vector<uint8_t> partOfGroup;

  static Parts find(const Observations &observations);
  /// The whole alone, as for integers, whose size says nothing of their scale.
  static Parts whole(llvm::ArrayRef<Floats> samples);

  /// Whether the members agree, for a tensor of so many elements.
  bool suits(int64_t elements) const;
  /// Each element's part in a sample of the float model, or 0 for none.
  PartNumbers assign(llvm::ArrayRef<float> values) const;
  /// Adds one sample to a sum for each part.
  void compare(llvm::ArrayRef<float> want, llvm::ArrayRef<float> got,
               std::vector<Difference> &sums) const;
};

} // namespace npu
