// The class of each sample, from an array or from text.
#include "npu/Data/Labels.h"
#include "Datasets.h"
#include "npu/Data/Npy.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

using namespace llvm;

namespace npu {
namespace {

Expected<std::vector<int64_t>> parseArray(StringRef bytes) {
  Expected<StoredArray> stored =
      openNpy(ByteSource::ofMemory(arrayRefFromStringRef(bytes)));
  if (!stored)
    return stored.takeError();
  if (count_if(stored->shape, [](int64_t size) { return size > 1; }) > 1)
    return makeError(
        "expected one class for each sample, but the array is {0}; "
        "for one-hot labels, save their argmax",
        shapeText(stored->shape));
  Expected<HostArray> labels = stored->read(0, stored->shape);
  if (labels)
    labels = convert(std::move(*labels), HostType::Int64);
  if (!labels)
    return labels.takeError();
  return labels->values<int64_t>();
}

Expected<std::vector<int64_t>> parseText(StringRef text) {
  constexpr StringLiteral separators = " \t\r,;\"";
  text.consume_front("\xEF\xBB\xBF");
  std::vector<std::pair<StringRef, int64_t>> rows;
  SmallVector<StringRef> lines;
  text.split(lines, text.contains('\n') ? '\n' : '\r');
  for (auto [index, whole] : enumerate(lines)) {
    StringRef line = whole.split('#').first.trim(separators);
    bool isHeading =
        index == 0 && line.find_first_of("0123456789.") == StringRef::npos;
    if (line.empty() || isHeading)
      continue;
    size_t start = line.find_last_of(separators) + 1;
    StringRef file = line.take_front(start).trim(separators);
    // `numpy.savetxt` writes whole numbers as 3.000e+00.
    double label = 0;
    bool isClass = !line.substr(start).getAsDouble(label) && label >= 0 &&
                   label < 0x1p53 && label == std::floor(label);
    bool isFile =
        any_of(std::array{".png", ".jpg", ".jpeg"},
               [&](StringRef end) { return file.ends_with_insensitive(end); });
    if (!isClass || !(file.empty() || isFile) || line.contains('\r'))
      return makeError("line {0}: expected a class number, alone or after an "
                       "image's name, not '{1}'",
                       index + 1, line.take_front(40).take_while(isPrint));
    if (!rows.empty() && rows.back().first.empty() != file.empty())
      return makeError("line {0}: name an image on every line or on none",
                       index + 1);
    rows.emplace_back(file, static_cast<int64_t>(label));
  }
  if (rows.empty())
    return makeError("the file has no labels");
  // Named labels take the order that their images are read in.
  if (!rows.front().first.empty())
    sort(rows, [](const auto &a, const auto &b) {
      return a.first.compare_numeric(b.first) < 0;
    });
  auto labels = make_second_range(rows);
  return std::vector<int64_t>(labels.begin(), labels.end());
}

} // namespace

Expected<std::vector<int64_t>> readLabels(StringRef path) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return within(path, errorCodeToError(file.getError()));
  StringRef bytes = (*file)->getBuffer();
  auto labels =
      bytes.starts_with(npyMagic) ? parseArray(bytes) : parseText(bytes);
  if (!labels)
    return within(path, labels.takeError());
  return labels;
}

} // namespace npu
