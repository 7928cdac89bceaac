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

bool DataBlock::isSmall(const Matrix &matrix) {
  Shape shape(matrix);
  return shape.columns.count * shape.pixelPitch <=
         scratchLimit / maxTerms / shape.rows.count;
}

int64_t DataBlock::runOf(const Matrix &matrix) {
  const Operand &input = matrix.input;
  bool areTapsAdjacent =
      !matrix.depthwise && matrix.window.x.dilation == 1 &&
      8 * input.strides[1] ==
          matrix.channels * input.format.bits * input.format.terms;
  return matrix.channels * (areTapsAdjacent ? matrix.window.x.kernel : 1);
}

DataBlock::DataBlock(const Site &site, const Matrix &matrix,
                     const Weights &weights)
    : weights(weights), shape(matrix), input(site.placeOf(matrix.input)),
      inputRowBytes(matrix.input.strides[0]),
      elementBytes(weights.takesWords ? 2 : 1), padding(matrix.padding),
      pixelBytes(shape.pixelPitch * elementBytes),
      rowBytes(shape.columns.count * pixelBytes),
      isOwnPlane(weights.neurons.isFixed() &&
                 weights.neurons.bits == 8 * elementBytes &&
                 weights.neurons.isSigned == weights.takesWords),
      isInPlace(isOwnPlane && !shape.rows.hasPadding() &&
                !shape.columns.hasPadding()) {
  int64_t stride = matrix.input.strides[1];
  input.offset += matrix.input.format.bytesFor(shape.firstChannel);
  if (!isInPlace) {
    listStretches(stride);
    return;
  }
  shape.rows.makeDense();
  shape.columns.makeDense();
  std::tie(rowBytes, pixelBytes) = std::pair(inputRowBytes, stride);
  input.offset +=
      shape.rows.inputAt(0) * rowBytes + shape.columns.inputAt(0) * pixelBytes;
}

void DataBlock::listStretches(int64_t stride) {
  const Axis &columns = shape.columns;
  auto pitch = static_cast<int64_t>(weights.neurons.bytesFor(shape.pixelPitch));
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

llvm::ArrayRef<int32_t> DataBlock::listPositions(Simd simd,
                                                 Scratch &scratch) const {
  int64_t height = shape.rows.window.output,
          width = shape.columns.window.output;
  int64_t down = shape.rows.positionStep * rowBytes,
          across = shape.columns.positionStep * pixelBytes;
  if (width == 1 || down == width * across) {
    across = width == 1 ? down : across;
    width *= std::exchange(height, 1);
  }
  std::array grid = {height, width, down, across};
  if (scratch.grid == grid)
    return {scratch.positions.data(), static_cast<size_t>(height * width)};
  int32_t *offsets = scratch.positions.reserve(height * width);
  scratch.grid = grid;
  withSimd(simd, [=] {
    using Offsets = VectorOf<uint32_t, vectorSize>;
    constexpr Offsets ramp = {0, 1, 2,  3,  4,  5,  6,  7,
                              8, 9, 10, 11, 12, 13, 14, 15};
    // The next row overwrites what a row's last vector has too many.
    for (int64_t y = 0; y < height; ++y)
      for (int64_t x = 0; x < width; x += vectorSize) {
        Offsets own = static_cast<uint32_t>(y * down + x * across) +
                      ramp * static_cast<uint32_t>(across);
        std::memcpy(offsets + y * width + x, &own, sizeof(own));
      }
  });
  return {offsets, static_cast<size_t>(height * width)};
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

void DataBlock::copyInput(const uint8_t *from, uint8_t *packed) const {
  size_t last = weights.neurons.bytesFor(shape.channels),
         pitch = weights.neurons.bytesFor(shape.pixelPitch);
  for (int64_t row = 0; row < shape.rows.count;
       ++row, packed += shape.columns.count * pitch) {
    int64_t y = shape.rows.inputAt(row);
    if (y < 0 || y >= shape.rows.window.input)
      continue;
    for (auto [column, count, source] : stretches)
      if (source >= 0)
        std::memcpy(packed + column * pitch, from + y * inputRowBytes + source,
                    (count - 1) * pitch + last);
  }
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

const uint8_t *DataBlock::gather(const Device &device, Scratch &scratch) const {
  const uint8_t *from = device.memories.at(input);
  if (isInPlace)
    return from;
  const Format &format = weights.neurons;
  int64_t size = shape.size();
  uint8_t *all = scratch.planes.reserve(planes().size() * planeBytes());
  uint8_t *packed =
      isOwnPlane ? all : scratch.packed.reserve(format.bytesFor(size));
  copyInput(from, packed);
  for (auto [n, limb] : llvm::enumerate(planes())) {
    uint8_t *plane = all + n * planeBytes();
    if (!isOwnPlane)
      extractLimb(device.simd, format, limb, weights.takesWords, packed, size,
                  plane, scratch.digits.reserve(size));
    // The padding of power data is 0.
    int value = limb.bias;
    for (const Digit &digit : limb.digits)
      value += (((padding >> 8 * digit.field & 0xff) ^ digit.bias) - digit.bias)
               << (digit.shift - limb.shift);
    if (weights.takesWords)
      fillPadding(reinterpret_cast<int16_t *>(plane),
                  static_cast<int16_t>(value));
    else
      fillPadding(plane, static_cast<uint8_t>(value));
  }
  return all;
}
