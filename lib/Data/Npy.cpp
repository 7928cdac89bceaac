// NumPy's `.npy` format.
#include "npu/Data/Npy.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace llvm;

namespace npu {
namespace {

constexpr uint64_t maxHeaderBytes = 1 << 16;
constexpr uint64_t maxFortranBytes = uint64_t{1} << 29;

/// NumPy's code for each HostType. The ml_dtypes package saves its bfloat16
/// as two bytes of no type.
constexpr std::array typeCodes{"f4", "f2", "f8", "i1", "i2", "i4", "i8",
                               "u1", "u2", "u4", "u8", "b1", "V2"};

struct Header {
  HostType type = HostType::Float32;
  Shape shape;
  bool bigEndian = false;
  bool fortranOrder = false;
  /// Such elements are read as `type`, which is float64.
  bool isLongDouble = false;
};

Error damagedHeader() { return makeError("its .npy header is damaged"); }

/// The text that follows a key of the header's dictionary.
StringRef valueOf(StringRef text, StringRef key) {
  return text.split(key).second.split(':').second.ltrim();
}

Expected<Shape> parseSizes(StringRef text) {
  if (!text.consume_front("(") || !text.contains(')'))
    return damagedHeader();
  Shape shape;
  for (text = text.split(')').first.trim(); !text.empty();) {
    auto [field, rest] = text.split(',');
    int64_t size = 0;
    // Python 2 wrote long integers with a suffix.
    if (field.trim(" L").getAsInteger(10, size) || size < 0)
      return damagedHeader();
    shape.push_back(size);
    text = rest.trim();
  }
  return shape;
}

Expected<Header> parseHeader(StringRef text) {
  StringRef descr = valueOf(text, "descr");
  StringRef order = valueOf(text, "fortran_order");
  if (descr.empty() ||
      !(order.starts_with("True") || order.starts_with("False")))
    return damagedHeader();
  descr = descr.drop_front().take_until(
      [](char c) { return c == '\'' || c == '"'; });
  bool isLongDouble = descr.ltrim("<>|=") == "f16";
  const auto *code = find(typeCodes, isLongDouble ? "f8" : descr.ltrim("<>|="));
  if (code == typeCodes.end())
    return makeError("its elements ('{0}') are not real numbers; save it as "
                     "float32",
                     descr.take_front(16));
  Expected<Shape> shape = parseSizes(valueOf(text, "shape"));
  if (!shape)
    return shape.takeError();
  return Header{static_cast<HostType>(code - typeCodes.begin()), *shape,
                descr.starts_with(">"), order.starts_with("True"),
                isLongDouble};
}

/// Reads the header's text, and sets `end` to the offset after it.
Expected<std::string> readHeaderText(const ByteSource &file, uint64_t &end) {
  std::array<uint8_t, 12> start{};
  if (file.size >= start.size())
    if (Error error = file.read(0, start))
      return error;
  if (!toStringRef(start).starts_with(npyMagic))
    return makeError("not a NumPy array; write it with numpy.save or "
                     "numpy.savez");
  bool isShort = start[6] == 1;
  uint64_t offset = isShort ? 10 : 12;
  uint64_t length = isShort ? support::endian::read16le(&start[8])
                            : support::endian::read32le(&start[8]);
  end = offset + length;
  if (length > maxHeaderBytes || end > file.size)
    return damagedHeader();
  std::vector<uint8_t> text(length);
  if (Error error = file.read(offset, text))
    return error;
  return toStringRef(text).str();
}

ByteSource asDoubles(const ByteSource &data) {
  constexpr size_t ratio = sizeof(long double) / sizeof(double);
  auto read = [data](uint64_t offset, MutableArrayRef<uint8_t> into) -> Error {
    std::vector<long double> wide(into.size() / sizeof(double));
    if (Error error =
            data.read(offset * ratio, {reinterpret_cast<uint8_t *>(wide.data()),
                                       into.size() * ratio}))
      return error;
    std::vector<double> narrow(wide.begin(), wide.end());
    std::memcpy(into.data(), narrow.data(), into.size());
    return Error::success();
  };
  return {data.size / ratio, read};
}

Expected<ByteSource> toRowMajor(const ByteSource &data, const Header &header) {
  if (data.size > maxFortranBytes)
    return makeError("an array in Fortran order may have {0} MiB at most; save "
                     "numpy.ascontiguousarray of it",
                     maxFortranBytes >> 20);
  // An archive may overstate a size, so see the last element before allocating.
  unsigned width = byteWidth(header.type);
  std::vector<uint8_t> element(width);
  if (Error error = data.read(data.size - width, element))
    return error;
  auto bytes = std::make_shared<std::vector<uint8_t>>(data.size);
  if (Error error = data.read(0, *bytes))
    return error;
  auto read = [bytes, width, shape = header.shape](
                  uint64_t offset, MutableArrayRef<uint8_t> into) {
    for (uint64_t at = 0; at < into.size(); at += width) {
      uint64_t index = (offset + at) / width;
      uint64_t stored = 0;
      for (int64_t size : reverse(shape)) {
        stored = stored * size + index % size;
        index /= size;
      }
      std::copy_n(&(*bytes)[stored * width], width, &into[at]);
    }
    return Error::success();
  };
  return ByteSource{data.size, read};
}

} // namespace

Expected<HostArray> StoredArray::read(size_t index, const Shape &part) const {
  HostArray array{type, part, {}};
  array.bytes.resize(elementCount(part) * byteWidth(type));
  if (Error error = data.read(index * array.bytes.size(), array.bytes))
    return error;
  return array;
}

Expected<StoredArray> openNpy(const ByteSource &file) {
  uint64_t start = 0;
  Expected<std::string> text = readHeaderText(file, start);
  if (!text)
    return text.takeError();
  Expected<Header> header = parseHeader(*text);
  if (!header)
    return header.takeError();

  unsigned width =
      header->isLongDouble ? sizeof(long double) : byteWidth(header->type);
  uint64_t size = width;
  for (uint64_t extent : header->shape)
    size = SaturatingMultiply(size, extent);
  if (size == 0)
    return makeError("the array is empty");
  if (size > file.size - start)
    return makeError("the array is cut short: its shape needs {0} bytes, and "
                     "it has {1}",
                     size, file.size - start);

  auto read = [file, start, width, swap = header->bigEndian](
                  uint64_t offset, MutableArrayRef<uint8_t> into) -> Error {
    if (Error error = file.read(start + offset, into))
      return error;
    if (swap)
      for (uint8_t *at = into.begin(); at != into.end(); at += width)
        std::reverse(at, at + width);
    return Error::success();
  };
  StoredArray array{header->type, header->shape, {size, read}};
  if (header->isLongDouble)
    array.data = asDoubles(array.data);
  if (header->fortranOrder)
    if (Error error = toRowMajor(array.data, *header).moveInto(array.data))
      return error;
  return array;
}

std::string npyHeader(HostType type, ArrayRef<int64_t> shape) {
  std::string text = "{'descr': '<";
  text += typeCodes[static_cast<size_t>(type)];
  text += "', 'fortran_order': False, 'shape': (";
  for (int64_t size : shape)
    text += std::to_string(size) + ", ";
  text += ")}";
  std::string header = npyMagic.str() + std::string("\1\0\0\0", 4) + text;
  header.resize(alignTo(header.size() + 1, 64), ' ');
  header.back() = '\n';
  support::endian::write16le(&header[8], header.size() - 10);
  return header;
}

} // namespace npu
