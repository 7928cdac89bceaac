// Copies what a matrix instruction reads of its input, and pads it.
#include "DataBlock.h"

#include "npu/Support/Arithmetic.h"

#include <cstring>
#include <numeric>

using namespace npu;
using namespace npu::fast;

DataBlock::Axis::Axis(const WindowAxis &window, int64_t firstTap,
                      int64_t lastTap)
    : window(window), firstTap(firstTap), taps(lastTap - firstTap + 1),
      count(window.output * taps), positionStep(taps), tapStep(1) {
  if ((window.output - 1) * window.stride + (taps - 1) * window.dilation <
      count)
    makeDense();
}

void DataBlock::Axis::makeDense() {
  isDense = true;
  positionStep = window.stride;
  tapStep = window.dilation;
  count = (window.output - 1) * positionStep + (taps - 1) * tapStep + 1;
}

int64_t DataBlock::Axis::inputAt(int64_t index) const {
  if (!isDense)
    index = index / taps * window.stride + index % taps * window.dilation;
  return index + firstTap * window.dilation - window.pad;
}

static int64_t firstTapOf(const Matrix &matrix) {
  return matrix.first / matrix.channels;
}

static int64_t lastTapOf(const Matrix &matrix) {
  return (matrix.first + matrix.depth - 1) / matrix.channels;
}

DataBlock::Shape::Shape(const Matrix &matrix)
    : rows(matrix.window.y, firstTapOf(matrix) / matrix.window.x.kernel,
           lastTapOf(matrix) / matrix.window.x.kernel),
      columns(matrix.window.x, 0, matrix.window.x.kernel - 1),
      channels(matrix.depthwise ? matrix.lanes : matrix.channels) {
  if (int64_t width = matrix.window.x.kernel; rows.taps == 1)
    columns = {matrix.window.x, firstTapOf(matrix) % width,
               lastTapOf(matrix) % width};
  // So many elements fill whole bytes.
  const OperandFormat &format = matrix.input.format;
  int64_t whole = 8 / std::gcd(format.bits * format.terms, 8);
  if (!matrix.depthwise && firstTapOf(matrix) == lastTapOf(matrix)) {
    firstChannel = matrix.first % matrix.channels / whole * whole;
    channels = matrix.first % matrix.channels + matrix.depth - firstChannel;
  }
  pixelPitch = roundUp(channels, whole);
}

int64_t DataBlock::mostBytes(const Matrix &matrix) {
  Shape shape(matrix);
  // Past the limit the figure does not matter, and must not overflow.
  return std::min(shape.columns.count * shape.pixelPitch, scratchLimit) *
         std::min(shape.rows.count, scratchLimit) * maxTerms;
}

int64_t DataBlock::runOf(const Matrix &matrix) {
  const Operand &input = matrix.input;
  bool areTapsAdjacent =
      !matrix.depthwise && matrix.window.x.dilation == 1 &&
      8 * input.strides[1] ==
          matrix.channels * input.format.bits * input.format.terms;
  return matrix.channels * (areTapsAdjacent ? matrix.window.x.kernel : 1);
}

DataBlock::DataBlock(const Matrix &matrix, Place given,
                     std::shared_ptr<const Weights> decoded, Scratch &scratch)
    : input(given), weights(std::move(decoded)), shape(matrix),
      inputRowBytes(matrix.input.strides[0]),
      elementBytes(weights->takesWords ? 2 : 1), padding(matrix.padding),
      pixelBytes(shape.pixelPitch * elementBytes),
      rowBytes(shape.columns.count * pixelBytes) {
  const Format &format = weights->neurons;
  isOwnPlane = format.isFixed() && format.bits == 8 * elementBytes &&
               format.isSigned == weights->takesWords;
  isInPlace =
      isOwnPlane && !shape.rows.hasPadding() && !shape.columns.hasPadding();
  int64_t stride = matrix.input.strides[1];
  input.offset += matrix.input.format.bytesFor(shape.firstChannel);
  if (isInPlace) {
    shape.rows.makeDense();
    shape.columns.makeDense();
    std::tie(rowBytes, pixelBytes) = std::pair(inputRowBytes, stride);
    input.offset += shape.rows.inputAt(0) * rowBytes +
                    shape.columns.inputAt(0) * pixelBytes;
  } else {
    listStretches(stride);
    copySize =
        roundUp(std::ssize(weights->planes) * planeBytes(), Memories::slack) +
        Memories::slack;
  }
  listPositions(scratch);
}

void DataBlock::listStretches(int64_t stride) {
  const Axis &columns = shape.columns;
  auto pitch =
      static_cast<int64_t>(weights->neurons.bytesFor(shape.pixelPitch));
  for (int32_t column = 0; column < columns.count; ++column) {
    int64_t source =
        columns.holdsInput(column) ? columns.inputAt(column) * stride : -1;
    Stretch *last = stretches.empty() ? nullptr : &stretches.back();
    if (last &&
        source == (last->source < 0 ? -1 : last->source + last->count * pitch))
      ++last->count;
    else
      stretches.push_back({column, 1, source});
  }
}

void DataBlock::listPositions(Scratch &scratch) {
  int64_t height = shape.rows.window.output,
          width = shape.columns.window.output;
  int64_t down = shape.rows.positionStep * rowBytes,
          across = shape.columns.positionStep * pixelBytes;
  auto &known = scratch.grids[{height, width, down, across}];
  if (!known) {
    std::vector<int32_t> all;
    for (int64_t y = 0; y < height; ++y)
      for (int64_t x = 0; x < width; ++x)
        all.push_back(static_cast<int32_t>(y * down + x * across));
    known = std::make_shared<std::vector<int32_t>>(std::move(all));
  }
  grid = known;
}

void DataBlock::appendOffsets(const Matrix &matrix,
                              llvm::ArrayRef<int32_t> indices,
                              std::vector<int32_t> &offsets) const {
  const auto &[rows, columns, firstChannel, channels, pitch] = shape;
  // Of the tap that the last index had.
  int64_t tapEnd = 0, tapOffset = 0;
  offsets.reserve(offsets.size() + indices.size());
  for (int32_t index : indices) {
    int64_t element = matrix.first + index;
    if (element >= tapEnd) {
      int64_t tap = element / matrix.channels;
      int64_t row = tap / columns.window.kernel - rows.firstTap;
      int64_t column = tap % columns.window.kernel - columns.firstTap;
      tapEnd = (tap + 1) * matrix.channels;
      tapOffset = row * rows.tapStep * rowBytes +
                  column * columns.tapStep * pixelBytes -
                  (tap * matrix.channels + firstChannel) * elementBytes;
    }
    offsets.push_back(static_cast<int32_t>(tapOffset + element * elementBytes));
  }
}

/// With the padding of fixed-point neurons. Each stretch is written in whole
/// vectors, and the next one overwrites what is too much.
void DataBlock::copyInput(Simd simd, const uint8_t *from,
                          uint8_t *packed) const {
  const Format &format = weights->neurons;
  int64_t last = format.bytesFor(shape.channels),
          pitch = format.bytesFor(shape.pixelPitch),
          width = shape.columns.count * pitch;
  auto twoBytes =
      static_cast<uint16_t>(format.bits == 8 ? padding * 0x101 : padding);
  withSimd(simd, [=, rows = shape.rows, down = inputRowBytes,
                  stretches = llvm::ArrayRef(stretches)] {
    constexpr int64_t size = Memories::slack;
    VectorOf<uint16_t, size / 2> outside = twoBytes, vector;
    auto pad = [&](uint8_t *to, int64_t bytes) {
#pragma nounroll
      for (int64_t n = 0; n < bytes; n += size)
        std::memcpy(to + n, &outside, size);
    };
    for (int64_t row = 0; row < rows.count; ++row) {
      int64_t y = rows.inputAt(row);
      if (y < 0 || y >= rows.window.input) {
        pad(packed + row * width, width);
        continue;
      }
      for (auto [column, count, source] : stretches) {
        uint8_t *to = packed + row * width + column * pitch;
        if (source < 0) {
          pad(to, count * pitch);
          continue;
        }
#pragma nounroll
        for (int64_t n = 0; n < (count - 1) * pitch + last; n += size) {
          std::memcpy(&vector, from + y * down + source + n, size);
          std::memcpy(to + n, &vector, size);
        }
      }
    }
  });
}

template <typename T>
void DataBlock::fillPadding(T *plane, T value) const {
  int64_t pitch = shape.pixelPitch, width = shape.columns.count * pitch;
  bool hasSides = shape.columns.hasPadding();
  for (int64_t row = 0; row < shape.rows.count; ++row, plane += width)
    if (!shape.rows.holdsInput(row))
      std::fill_n(plane, width, value);
    else if (hasSides)
      for (auto [column, count, source] : stretches)
        if (source < 0)
          std::fill_n(plane + column * pitch, count * pitch, value);
}

const uint8_t *DataBlock::copy(Simd simd, const uint8_t *from, Scratch &scratch,
                               uint8_t *all) const {
  const Format &format = weights->neurons;
  int64_t size = shape.size();
  uint8_t *packed =
      isOwnPlane ? all : scratch.packed.reserve(format.bytesFor(size));
  copyInput(simd, from, packed);
  if (isOwnPlane)
    return all;
  for (auto [n, limb] : llvm::enumerate(weights->planes)) {
    uint8_t *plane = all + n * planeBytes();
    extractLimb(simd, format, limb, weights->takesWords, packed, size, plane,
                scratch.digits.reserve(size));
    // The padding of power data is 0, which may have no code.
    if (format.isPower() && weights->takesWords)
      fillPadding(reinterpret_cast<int16_t *>(plane), int16_t{0});
    else if (format.isPower())
      fillPadding(plane, limb.bias);
  }
  return all;
}
