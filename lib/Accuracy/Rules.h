// Looks for a way to divide a group of elements by their scale.
#pragma once

#include "npu/Accuracy/Parts.h"

namespace npu::accuracy {

/// So few values say nothing of a scale.
inline constexpr double fewValues = 16;
/// What is zero more often than this is "nearly always zero".
inline constexpr double mostlyZero = 0.75;

/// Some of a tensor's elements, in each sample.
struct ElementGroup {
  const Observations &observations;
  llvm::ArrayRef<PartNumbers> numbers;
  uint8_t number;

  /// Calls `visit(sample, index, value)` for each that is finite.
  void forEach(auto visit) const {
    for (size_t sample = 0; sample < numbers.size(); ++sample)
      for (size_t index = 0; index < numbers[sample].size(); ++index)
        if (float value = observations.samples[sample][index];
            numbers[sample][index] == number && std::isfinite(value))
          visit(sample, index, value);
  }
  /// An element's value at neutral logits, if it depends on logits; or else 0.
  float neutral(size_t sample, size_t index) const;
};

/// Moves the elements of group `from` that a rule picks to group `to`.
void applyRule(const Rule &rule, llvm::ArrayRef<float> values, uint8_t from,
               uint8_t to, PartNumbers &numbers);

/// A rule that picks the group's louder elements or its fill, if they would
/// hide the others.
std::optional<Rule> findRule(const ElementGroup &group);

} // namespace npu::accuracy
