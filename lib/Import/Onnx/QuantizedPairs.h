// Finds where a model rounds neurons only to dequantize them again on the way
// to a product. Our own formats round them anyway, and copying the model's
// rounding noise as well would take nearly exact arithmetic before it.
#pragma once

#include "Onnx/Functions.h"
#include "Onnx/Node.h"

namespace npu::frontend {

/// A pair starts at the result of a quantizing node. Every reader of that
/// dequantizes it, perhaps after nodes that only move elements.
class QuantizedPairs {
public:
  QuantizedPairs() = default;
  QuantizedPairs(const NodeOrder &order, const Functions &functions);

  bool startsAt(StringRef tensor) const {
    return starts.lookup(tensor) == tensor;
  }
  /// The handler decides, since it knows the types and which are weights.
  void drop(StringRef start, Steps steps) { dropped[start] = std::move(steps); }
  /// Null for a tensor that is in no pair, or in one that is kept.
  const Steps *droppedSteps(StringRef tensor) const {
    auto found = dropped.find(starts.lookup(tensor));
    return found == dropped.end() ? nullptr : &found->second;
  }

private:
  /// For each tensor within a pair.
  llvm::StringMap<StringRef> starts;
  llvm::StringMap<Steps> dropped;
};

} // namespace npu::frontend
