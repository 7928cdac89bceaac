// A program's inputs and outputs, and what the host does to them (I6).
#pragma once

#include "npu/Numerics/Codec.h"
#include "npu/Numerics/Permutation.h"
#include "npu/Numerics/Strides.h"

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

/// Calls `visit(on the device, in the model)` with both indices of each
/// element.
void forEachElement(const Port &port, auto visit) {
  Shape order = port.permutation.empty() ? identityOrder(port.shape.size())
                                         : port.permutation;
  forEachOffset(permuted(port.shape, order),
                permuted(stridesOf(port.shape), order), visit);
}

/// The elements of an array of the port's shape, in the device's order and
/// format. Fails for values that an int32 format cannot hold.
llvm::Expected<std::vector<Word>> toDevice(const Port &port, const Codec &codec,
                                           const HostArray &array);
HostArray fromDevice(const Port &port, const Codec &codec,
                     llvm::ArrayRef<Word> words);

/// An input of the model that is no input of the program: the compiler replaced
/// it by the one value that it may have, or nothing reads it.
struct FrozenInput {
  static constexpr size_t digestBytes = 16;

  std::string name;
  /// Its bytes may be a digest of the value's, which are longer.
  HostArray value;

  /// Keeps a digest in place of a longer value, so that weights which a model
  /// lists as inputs are not stored twice.
  static FrozenInput compact(std::string name, HostArray value);
  /// Has no elements, and takes any data.
  static FrozenInput unused(std::string name);

  bool isDigest() const;
  bool isUnused() const { return elementCount(value.shape) == 0; }
  /// Fails unless `given`, of any type, has the one value that it may have.
  llvm::Error check(const HostArray &given) const;

  bool operator==(const FrozenInput &) const = default;
};

} // namespace npu
