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

bool DataBlock::Axis::hasPadding() const {
  return !holdsInput(0) || !holdsInput(count - 1);
}

static int64_t firstTapOf(const Matrix &matrix) {
  return matrix.first / matrix.channels;
}

static int64_t lastTapOf(const Matrix &matrix) {
  return (matrix.first + matrix.depth - 1) / matrix.channels;
}

DataBlock::Axis DataBlock::columnsOf(const Matrix &matrix) {
  int64_t width = matrix.window.x.kernel;
  if (firstTapOf(matrix) / width != lastTapOf(matrix) / width)
    return {matrix.window.x, 0, width - 1};
  return {matrix.window.x, firstTapOf(matrix) % width,
          lastTapOf(matrix) % width};
}

DataBlock::DataBlock(const Device &device, const Matrix &matrix)
    : format(device.formatOf(matrix.input)), device(device), matrix(matrix),
      rows(matrix.window.y, firstTapOf(matrix) / matrix.window.x.kernel,
           lastTapOf(matrix) / matrix.window.x.kernel),
      columns(columnsOf(matrix)),
      channels(matrix.depthwise ? matrix.lanes : matrix.channels),
      isInPlace(format.isFixed() && format.bits == 8 && !format.isSigned &&
                !rows.hasPadding() && !columns.hasPadding()) {
  // So many elements fill whole bytes.
  int64_t whole = 8 / std::gcd(format.elementBits(), 8);
  if (!matrix.depthwise && firstTapOf(matrix) == lastTapOf(matrix)) {
    firstChannel = matrix.first % matrix.channels / whole * whole;
    channels = matrix.first % matrix.channels + matrix.depth - firstChannel;
  }
  pixelPitch = roundUp(channels, whole);
  rowPitch = columns.count * pixelPitch;
  if (isInPlace) {
    rows.makeDense();
    columns.makeDense();
    rowPitch = matrix.input.strides[0];
    pixelPitch = matrix.input.strides[1];
  }
}

bool DataBlock::isSmall() const {
  return isInPlace || rowPitch <= scratchLimit / maxTerms / rows.count;
}

void DataBlock::listPositions(std::vector<int64_t> &offsets) const {
  offsets.resize(matrix.window.positions());
  int64_t *next = offsets.data();
  int64_t down = rows.positionStep * rowPitch;
  int64_t across = columns.positionStep * pixelPitch;
  for (int64_t y = 0; y < rows.window.output; ++y)
    for (int64_t x = 0, width = columns.window.output; x < width; ++x)
      *next++ = y * down + x * across;
}

int64_t DataBlock::offsetOf(int64_t element) const {
  int64_t tap = element / matrix.channels;
  int64_t row = tap / columns.window.kernel - rows.firstTap;
  int64_t column = tap % columns.window.kernel - columns.firstTap;
  return row * rows.tapStep * rowPitch + column * columns.tapStep * pixelPitch +
         element % matrix.channels - firstChannel;
}

void DataBlock::copyRow(const uint8_t *from, uint8_t *to) const {
  const OperandFormat &packed = matrix.input.format;
  int64_t bytes = packed.bytesFor(channels),
          pitch = packed.bytesFor(pixelPitch);
  int64_t stride = matrix.input.strides[1];
  for (int64_t column = 0; column < columns.count;) {
    int64_t x = columns.inputAt(column), pixels = 1;
    if (x >= 0 && x < columns.window.input) {
      if (columns.isDense && stride == pitch)
        pixels = std::min(columns.count - column, columns.window.input - x);
      std::memcpy(to + column * pitch, from + x * stride,
                  (pixels - 1) * pitch + bytes);
    }
    column += pixels;
  }
}

void DataBlock::fillPadding(uint8_t *bytes, uint8_t value) const {
  for (int64_t row = 0; row < rows.count; ++row)
    if (!rows.holdsInput(row))
      std::memset(bytes + row * rowPitch, value, rowPitch);
  for (int64_t column = 0; column < columns.count; ++column)
    if (!columns.holdsInput(column))
      for (int64_t row = 0; row < rows.count; ++row)
        std::memset(bytes + row * rowPitch + column * pixelPitch, value,
                    pixelPitch);
}

const uint8_t *DataBlock::prepare(llvm::ArrayRef<Digit> digits,
                                  Scratch &scratch) const {
  const OperandFormat &packing = matrix.input.format;
  auto rowAt = [&, base = device.at(matrix.input)](int64_t row) {
    return base + rows.inputAt(row) * matrix.input.strides[0] +
           packing.bytesFor(firstChannel);
  };
  if (isInPlace)
    return rowAt(0) + columns.inputAt(0) * pixelPitch;

  bool isOwnDigit = format.isFixed() && format.bits == 8 && !format.isSigned;
  uint8_t *bytes = scratch.neurons.reserve(digits.size() * size());
  uint8_t *packed =
      isOwnDigit ? bytes
                 : scratch.packedNeurons.reserve(packing.bytesFor(size()));
  for (int64_t row = 0; row < rows.count && columns.window.input > 0; ++row)
    if (rows.holdsInput(row))
      copyRow(rowAt(row), packed + row * packing.bytesFor(rowPitch));
  for (auto [n, digit] : llvm::enumerate(digits)) {
    if (!isOwnDigit)
      extractDigit(device.simd, format, digit, packed, size(),
                   bytes + n * size());
    // The padding of power data is 0.
    fillPadding(bytes + n * size(),
                (matrix.padding >> 8 * digit.field & 0xff) ^ digit.bias);
  }
  return bytes;
}
