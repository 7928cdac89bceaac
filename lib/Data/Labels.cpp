// The class of each sample, from an array or from text.
#include "npu/Data/Labels.h"
#include "npu/Data/Dataset.h"
#include "npu/Data/Npy.h"
#include "npu/Support/Error.h"
#include "npu/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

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

/// An image's name, if the line has one, and its class.
using Row = std::pair<StringRef, int64_t>;

/// A `#` within a file's name starts no comment.
StringRef withoutComment(StringRef line) {
  size_t start = line.find('#');
  while (start != StringRef::npos && start > 0 && !isSpace(line[start - 1]) &&
         !all_of(line.take_front(start), isDigit))
    start = line.find('#', start + 1);
  return line.take_front(start);
}

Expected<std::vector<Row>> parseRows(StringRef text) {
  constexpr StringLiteral separators = " \t\r,;\"";
  text.consume_front(byteOrderMark);
  std::vector<Row> rows;
  bool hadHeading = false;
  SmallVector<StringRef> lines;
  text.split(lines, text.contains('\n') ? '\n' : '\r');
  for (auto [index, whole] : enumerate(lines)) {
    StringRef line = withoutComment(whole).trim(separators);
    bool isHeading =
        rows.empty() && line.find_first_of("0123456789.") == StringRef::npos;
    if (line.empty() || (isHeading && !std::exchange(hadHeading, true)))
      continue;
    size_t start = line.find_last_of(separators) + 1;
    StringRef file = line.take_front(start).trim(separators);
    // `numpy.savetxt` writes whole numbers as 3.000e+00.
    double label = 0;
    bool isClass = !line.substr(start).getAsDouble(label) && label >= 0 &&
                   label < 0x1p53 && label == std::floor(label);
    if (!isClass || !(file.empty() || isImageName(file)) || line.contains('\r'))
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
  return rows;
}

/// Whether two paths agree as far back as the shorter one goes.
bool endAlike(StringRef a, StringRef b) {
  if (a.size() < b.size())
    std::swap(a, b);
  return a.consume_back(b) && (a.empty() || a.ends_with("/"));
}

/// A line may give more of an image's path than its folder has, or less.
Expected<std::vector<int64_t>> matchImages(ArrayRef<Row> rows,
                                           ArrayRef<std::string> images) {
  struct Line {
    std::string path;
    int64_t label;
    StringRef image = {};
  };
  StringMap<std::vector<Line>> byName;
  for (auto [file, label] : rows) {
    std::string path = sys::path::convert_to_slash(
        sys::path::remove_leading_dotslash(file, sys::path::Style::windows),
        sys::path::Style::windows);
    byName[sys::path::filename(path)].push_back({path, label});
  }
  std::vector<int64_t> labels;
  for (StringRef image : images) {
    auto lines = make_filter_range(
        byName[sys::path::filename(image)],
        [&](const Line &line) { return endAlike(line.path, image); });
    if (lines.empty())
      return makeError("no line names the image '{0}'", image);
    if (!hasSingleElement(lines))
      return makeError("the image '{0}' is listed twice", image);
    Line &line = *lines.begin();
    if (!line.image.empty())
      return makeError("'{0}' may be '{1}' or '{2}'; give its subfolder too",
                       line.path, line.image, image);
    line.image = image;
    labels.push_back(line.label);
  }
  return labels;
}

Expected<std::vector<int64_t>> parseText(StringRef text,
                                         ArrayRef<std::string> images) {
  Expected<std::vector<Row>> rows = parseRows(text);
  if (!rows)
    return rows.takeError();
  if (!rows->front().first.empty() && !images.empty())
    return matchImages(*rows, images);
  if (!is_sorted(make_first_range(*rows), comesBefore))
    return makeError(
        "the lines name images and are not in their order, but the "
        "samples are an array; list the classes alone, in the array's order");
  auto labels = make_second_range(*rows);
  return std::vector<int64_t>(labels.begin(), labels.end());
}

} // namespace

Expected<std::vector<int64_t>> readLabels(StringRef path,
                                          ArrayRef<std::string> images) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return within(path, errorCodeToError(file.getError()));
  StringRef bytes = (*file)->getBuffer();
  if (bytes.starts_with("PK\3\4"))
    return makeError(
        "{0}: labels cannot be in a .npz; save them with numpy.save", path);
  auto labels = bytes.starts_with(npyMagic) ? parseArray(bytes)
                                            : parseText(bytes, images);
  if (!labels)
    return within(path, labels.takeError());
  return labels;
}

} // namespace npu
