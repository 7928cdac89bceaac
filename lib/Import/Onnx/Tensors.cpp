// Decodes ONNX tensors, from typed fields, raw bytes or external files.
#include "Onnx/Tensors.h"

#include "Builder/Bytes.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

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

/// The real path of a file, which links too must keep inside the folder.
static SmallString<128> confine(StringRef folder, StringRef location) {
  SmallString<128> root, path, real;
  std::error_code error =
      sys::fs::real_path(folder.empty() ? "." : folder, root);
  auto isParent = [](StringRef part) { return part == ".."; };
  bool leaves = sys::path::is_absolute(location) ||
                std::any_of(sys::path::begin(location),
                            sys::path::end(location), isParent);
  if (!leaves) {
    sys::path::append(path, root, location);
    if (!error)
      error = sys::fs::real_path(path, real);
    if (error)
      refuse("cannot open the external data '{0}': {1}; copy it to the model's "
             "folder",
             location, error.message());
    leaves = !real.starts_with((root.str().rtrim('/') + "/").str());
  }
  if (leaves)
    refuse("the external data '{0}' lies outside the model's folder", location);
  return real;
}

static std::unique_ptr<MemoryBuffer> readExternal(const TensorProto &tensor,
                                                  uint64_t bytes,
                                                  const OnnxOptions &options) {
  StringRef location;
  uint64_t offset = 0, length = bytes, size = 0;
  for (const auto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" || key == "length") &&
             value.getAsInteger(10, key == "offset" ? offset : length))
      refuse("the external data's {0}, '{1}', is no number", key, value);
  }
  if (!options.folder)
    refuse("the external data '{0}' needs the model's path", location);
  SmallString<128> path = confine(*options.folder, location);
  if (options.onRead)
    options.onRead(path);
  if (!sys::fs::is_regular_file(path) || sys::fs::file_size(path, size))
    refuse("the external data '{0}' is not a file", location);
  if (length != bytes || offset > size || bytes > size - offset)
    refuse("expected {0} bytes at offset {1} of the external data '{2}', which "
           "has {3}; it may be truncated, or a Git LFS pointer",
           bytes, offset, location, size);
  auto buffer = MemoryBuffer::getFileSlice(path, bytes, offset);
  if (!buffer)
    refuse("cannot read the external data '{0}': {1}", location,
           buffer.getError().message());
  return std::move(*buffer);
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

Expr readTensor(Graph &graph, const TensorProto &tensor,
                const OnnxOptions &options) {
  Scalar type = scalarOf(tensor.data_type());
  checkRank(tensor.dims_size());
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  int64_t count = checkedCount(shape);
  uint64_t expected = bytesFor(count, type);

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

  return decode(graph, shape, type, bytes);
}

} // namespace npu::frontend
