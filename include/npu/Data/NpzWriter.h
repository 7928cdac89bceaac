// Writes a `.npz`, or a `.npy` of one array, a sample at a time.
#pragma once

#include "npu/Machine/Port.h"

#include <memory>

namespace npu {

/// Each port becomes an array shaped `(samples, *port shape)`. Memory does not
/// grow with the samples, and the file appears only when `commit` succeeds.
class NpzWriter {
public:
  static llvm::Expected<std::unique_ptr<NpzWriter>>
  create(llvm::StringRef path, llvm::ArrayRef<Port> ports, size_t samples);
  ~NpzWriter();

  /// An array for each port, of its type and shape. Each sample is written
  /// once, in any order and from any thread.
  llvm::Error write(size_t sample, llvm::ArrayRef<HostArray> arrays);
  llvm::Error commit();

private:
  struct State;
  explicit NpzWriter(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace npu
