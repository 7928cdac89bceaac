// Which nodes of a graph its outputs need, and in what order.
#pragma once

#include "Builder/GraphBuilder.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <onnx.pb.h>

namespace npu::frontend {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

struct OrderedNode {
  const onnx::NodeProto *node;
  /// By nameNodes().
  std::string name;
  /// Its inputs, and the outer tensors that its subgraphs use.
  SmallVector<StringRef> reads;
};

/// The nodes that the outputs need, each after those that it reads.
struct NodeOrder {
  /// Keeps the file's order where that is topological. Refuses a cycle.
  NodeOrder(const Repeated<onnx::NodeProto> &nodes,
            ArrayRef<StringRef> outputs);

  std::vector<OrderedNode> steps;
  SmallVector<StringRef> outputs;
  /// How often each tensor is read, as an output too.
  llvm::StringMap<int64_t> uses;
  /// What one expansion counts against the limit on nodes. A node with very
  /// many tensors or attributes counts as several.
  int64_t weight = 1;
};

template <typename T>
SmallVector<StringRef> namesOf(const Repeated<T> &values) {
  SmallVector<StringRef> names;
  for (const T &value : values)
    names.push_back(value.name());
  return names;
}

} // namespace npu::frontend
