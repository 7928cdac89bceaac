// How the host chooses among a binary's entry points (I8).
#pragma once

#include "npu/Machine/Program.h"

namespace npu {

/// The shape of an input or an output, with -1 for each size that differs
/// between entry points.
Shape freeShapeOf(llvm::ArrayRef<Program> binary,
                  std::vector<Binding> Program::*ports, size_t port);

/// Without a cache, the inputs' shapes pick one entry point. With one, any
/// number of tokens runs in pieces, longest first, and each piece with the
/// shortest context that has room for the tokens before it.
class Dispatcher {
public:
  /// One run of an entry point.
  struct Call {
    size_t entry;
    std::vector<HostArray> inputs;
  };

  /// The binary must be verified, and outlive it.
  explicit Dispatcher(llvm::ArrayRef<Program> binary);

  /// The entry points that inputs of these shapes run, in order, after the
  /// cache has taken `held` tokens.
  llvm::Expected<std::vector<size_t>> choose(llvm::ArrayRef<Shape> inputs,
                                             int64_t held) const;
  /// The same, each with its piece of the inputs.
  llvm::Expected<std::vector<Call>> split(std::vector<HostArray> inputs,
                                          int64_t held) const;
  /// The outputs of such entry points, as those of one run.
  std::vector<Port> outputsOf(llvm::ArrayRef<size_t> entries) const;
  std::vector<HostArray> join(std::vector<std::vector<HostArray>> pieces) const;

  /// The tokens that an entry point appends to the cache, if there is one.
  int64_t tokensOf(size_t entry) const;
  /// Whether the device makes this input of the model from the cache's length.
  bool makes(llvm::StringRef input) const;
  /// Fails unless `given` is what it makes, after `held` tokens.
  llvm::Error checkMade(llvm::StringRef input, const HostArray &given,
                        int64_t held) const;

private:
  bool takes(size_t entry, llvm::ArrayRef<Shape> inputs) const;
  llvm::Error refuse(llvm::ArrayRef<Shape> inputs) const;

  llvm::ArrayRef<Program> binary;
  /// For each port, the axis that counts tokens. All are unknown unless every
  /// output has one, since pieces could not be joined.
  std::vector<std::optional<size_t>> inputAxes, outputAxes;
};

} // namespace npu
