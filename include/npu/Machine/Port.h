// A program's inputs and outputs, and what the host does to them (I6).
#pragma once

#include "npu/Numerics/Codec.h"
#include "npu/Numerics/HostArray.h"

namespace npu {

/// An input or output as the model declares it.
struct Port {
  std::string name;
  HostType type = HostType::Float32;
  Shape shape;
  /// Axis n on the device is the model's axis `permutation[n]`. The device may
  /// then see those elements, in that order, in any shape.
  Shape permutation;

  bool operator==(const Port &) const = default;
};

/// The elements of an array of the port's shape, in the device's order and
/// format. Fails for values that an int32 format cannot hold.
llvm::Expected<std::vector<Word>> toDevice(const Port &port, const Codec &codec,
                                           const HostArray &array);
HostArray fromDevice(const Port &port, const Codec &codec,
                     llvm::ArrayRef<Word> words);

/// An input that the compiler replaced by the one value that it may have.
struct FrozenInput {
  std::string name;
  HostArray value;

  bool operator==(const FrozenInput &) const = default;
};

} // namespace npu
