// Decodes each element type.
#include "Builder/Bytes.h"

using namespace llvm;

namespace npu::frontend {

static double elementAt(StringRef bytes, int64_t index, Scalar type) {
  if (type == boolean)
    return bytes[index] != 0 ? 1 : 0;
  uint64_t bits = 0, first = index * type.bits;
  std::memcpy(&bits, bytes.data() + first / 8, bytesFor(1, type));
  bits = bits >> (first % 8) & maskTrailingOnes<uint64_t>(type.bits);
  if (type.kind == Scalar::Unsigned)
    return static_cast<double>(bits);
  if (type.kind == Scalar::Signed)
    return static_cast<double>(SignExtend64(bits, type.bits));
  if (type.bits == 64)
    return std::bit_cast<double>(bits);
  if (type == bfloat16)
    return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  return static_cast<float>(
      std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
}

Expr decode(GraphBuilder &graph, ArrayRef<int64_t> shape, Scalar type,
            StringRef bytes) {
  std::vector<Word> words(elementCount(shape));
  bool isClipped = false;
  if (type == float32)
    llvm::copy(bytes, reinterpret_cast<char *>(words.data()));
  else
    for (auto [index, word] : enumerate(words)) {
      double value = elementAt(bytes, index, type);
      isClipped |= value < INT32_MIN || value > INT32_MAX;
      word = toWord(value, type);
    }
  return graph.stored(shape, type, std::move(words), isClipped);
}

HostArray toHostArray(const Shape &shape, Scalar type, StringRef bytes) {
  if (std::optional<HostType> host = parseEnum<HostType>(type.str()))
    return {*host, shape, {bytes.bytes_begin(), bytes.bytes_end()}};
  std::vector<double> values(elementCount(shape));
  for (auto [index, value] : enumerate(values))
    value = elementAt(bytes, index, type);
  return HostArray::from<double>(HostType::Int8, shape, values);
}

} // namespace npu::frontend
