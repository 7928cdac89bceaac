// What the host does to inputs and outputs on their way (I6).
#include "npu/Machine/Port.h"

#include "npu/Numerics/Permutation.h"
#include "npu/Numerics/Strides.h"
#include "npu/Support/Error.h"

#include <cmath>

using namespace npu;

/// Calls `visit(on the device, in the model)` with both indices of each
/// element.
static void forEachElement(const Port &port, auto visit) {
  forEachOffset(permuted(port.shape, port.permutation),
                permuted(stridesOf(port.shape), port.permutation), visit);
}

static llvm::Expected<std::vector<Word>>
encodeAll(const Port &port, const Codec &codec, const HostArray &array) {
  std::vector<Word> words(elementCount(array.shape));
  if (codec.getFormat().kind != FormatKind::Int32) {
    codec.encode(array.values<float>(), words);
    return words;
  }
  for (auto [word, value] : llvm::zip(words, array.values<double>())) {
    if (value < INT32_MIN || value > INT32_MAX || value != std::trunc(value))
      return makeError("input '{0}' holds {1}, but the device keeps it as "
                       "32-bit integers",
                       port.name, value);
    word = static_cast<int32_t>(value);
  }
  return words;
}

llvm::Expected<std::vector<Word>>
npu::toDevice(const Port &port, const Codec &codec, const HostArray &array) {
  if (elementCount(array.shape) != elementCount(port.shape))
    return makeError("input '{0}' must have {1} elements, not {2}", port.name,
                     elementCount(port.shape), elementCount(array.shape));
  llvm::Expected<std::vector<Word>> words = encodeAll(port, codec, array);
  if (!words || llvm::is_sorted(port.permutation))
    return words;
  std::vector<Word> ordered(words->size());
  forEachElement(port, [to = ordered.data(),
                        from = words->data()](int64_t device, int64_t model) {
    to[device] = from[model];
  });
  return ordered;
}

HostArray npu::fromDevice(const Port &port, const Codec &codec,
                          llvm::ArrayRef<Word> words) {
  std::vector<Word> ordered = words;
  if (!llvm::is_sorted(port.permutation))
    forEachElement(port, [&](int64_t device, int64_t model) {
      ordered[model] = words[device];
    });
  if (codec.getFormat().kind == FormatKind::Int32) {
    std::vector<int64_t> values(ordered.size());
    llvm::transform(ordered, values.begin(),
                    [](Word word) { return static_cast<int32_t>(word); });
    return HostArray::from<int64_t>(port.type, port.shape, values);
  }
  std::vector<float> values(ordered.size());
  codec.decode(ordered, values);
  return HostArray::from<float>(port.type, port.shape, values);
}
