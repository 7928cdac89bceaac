// Decodes ONNX tensors, from typed fields, raw bytes or external files.
#include "Onnx/Tensors.h"

#include "Builder/Bytes.h"
#include "Onnx/ExternalData.h"

#include <onnx.pb.h>

using namespace llvm;
using onnx::TensorProto;

namespace npu::frontend {

/// TensorProto.DataType, of which the packaged schema has the first 17.
static constexpr std::array typeNames{
    "undefined",      "float32",    "uint8",
    "int8",           "uint16",     "int16",
    "int32",          "int64",      "string",
    "bool",           "float16",    "float64",
    "uint32",         "uint64",     "complex64",
    "complex128",     "bfloat16",   "float8e4m3fn",
    "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",          "int4",       "float4e2m1",
    "float8e8m0",     "uint2",      "int2"};

static std::string nameOfType(int64_t dataType) {
  if (dataType < 0 || dataType >= std::ssize(typeNames))
    return "number " + std::to_string(dataType);
  return typeNames[dataType];
}

Scalar scalarOf(int64_t dataType) {
  std::string name = nameOfType(dataType);
  if (name == "bool")
    return boolean;
  if (name == "bfloat16")
    return bfloat16;
  for (Scalar::Kind kind : {Scalar::Float, Scalar::Signed, Scalar::Unsigned})
    for (unsigned bits = 2; bits <= 64; bits *= 2)
      if (Scalar{kind, bits}.str() == name)
        return {kind, bits};
  refuse("the element type {0} is not supported", name);
}

/// The bytes that `raw_data` would hold for elements in the typed fields.
static std::string packFields(const TensorProto &tensor, Scalar type) {
  std::string bytes;
  size_t width = bytesFor(1, type);
  auto append = [&](const auto &field) {
    for (auto value : field)
      bytes.append(reinterpret_cast<const char *>(&value),
                   std::min(width, sizeof(value)));
  };
  append(tensor.float_data());
  append(tensor.double_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  append(tensor.uint64_data());
  return bytes;
}

/// Gives `use(shape, type, bytes)`, wherever the tensor's bytes are.
static auto withBytes(const TensorProto &tensor, const OnnxOptions &options,
                      auto use) {
  Scalar type = scalarOf(tensor.data_type());
  checkRank(tensor.dims_size());
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  uint64_t expected = bytesFor(checkedCount(shape), type);

  std::unique_ptr<MemoryBuffer> external;
  std::string packed;
  StringRef bytes = tensor.raw_data();
  if (tensor.data_location() == TensorProto::EXTERNAL) {
    external = readExternal(tensor, expected, options);
    bytes = external->getBuffer();
  } else if (!tensor.has_raw_data()) {
    packed = packFields(tensor, type);
    bytes = packed;
  }
  if (bytes.size() != expected)
    refuse("the tensor '{0}' of {1} {2} should have {3} bytes, and has {4}",
           tensor.name(), type.str(), str(shape), expected, bytes.size());

  return use(shape, type, bytes);
}

Expr readTensor(GraphBuilder &graph, const TensorProto &tensor,
                const OnnxOptions &options) {
  return withBytes(tensor, options, std::bind_front(decode, std::ref(graph)));
}

HostArray readHostArray(const TensorProto &tensor, const OnnxOptions &options) {
  return withBytes(tensor, options, toHostArray);
}

} // namespace npu::frontend
