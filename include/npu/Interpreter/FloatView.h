// A tensor's values, with no copy where its words are floats already.
#pragma once

#include "npu/Dialect/Npu/Tensor.h"

namespace npu {

/// It must not outlive the tensor, nor see it change.
class FloatView {
public:
  explicit FloatView(const Tensor &tensor) {
    if (tensor.format.kind == FormatKind::Float32)
      values = {reinterpret_cast<const float *>(tensor.words.data()),
                tensor.words.size()};
    else
      values = converted = tensor.toFloats();
  }
  FloatView(const FloatView &) = delete;

  operator llvm::ArrayRef<float>() const { return values; }

private:
  std::vector<float> converted;
  llvm::ArrayRef<float> values;
};

} // namespace npu
