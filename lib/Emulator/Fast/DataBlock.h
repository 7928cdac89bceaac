// The neurons of a matrix instruction, laid out so that the kernel needs no
// test for padding.
#pragma once

#include "Weights.h"

namespace npu::fast {

/// It has a plane for each of the neurons' limbs, of bytes or of words.
class DataBlock {
public:
  DataBlock(const Matrix &matrix, Place input,
            std::shared_ptr<const Weights> weights, Scratch &scratch);

  /// The most that a copy of it can take, with its planes.
  static int64_t mostBytes(const Matrix &matrix);
  /// So many consecutive elements of a filter meet neurons that lie together.
  static int64_t runOf(const Matrix &matrix);

  int64_t planeBytes() const { return shape.size() * elementBytes; }
  /// The room that its planes need: whole vectors, and slack.
  int64_t copyBytes() const { return copySize; }
  /// Gives the first plane, which the others follow.
  const uint8_t *gather(const Device &device, Scratch &scratch,
                        uint8_t *room) const {
    const uint8_t *from = device.memories.at(input);
    return isInPlace ? from : copy(device.simd, from, scratch, room);
  }

  /// A neuron lies at its position's offset plus that of its weight.
  llvm::ArrayRef<int32_t> positions() const { return *grid; }
  /// Of the weights that have these indices in the instruction, which ascend.
  void appendOffsets(const Matrix &matrix, llvm::ArrayRef<int32_t> indices,
                     std::vector<int32_t> &offsets) const;

private:
  /// The inputs along one axis that some consecutive taps read. Where windows
  /// leave gaps, each position has its own copy of its taps.
  struct Axis {
    Axis(const WindowAxis &window, int64_t firstTap, int64_t lastTap);
    /// Outside the input for padding.
    int64_t inputAt(int64_t index) const;
    bool holdsInput(int64_t index) const {
      return inputAt(index) >= 0 && inputAt(index) < window.input;
    }
    bool hasPadding() const { return !holdsInput(0) || !holdsInput(count - 1); }
    void makeDense();

    WindowAxis window;
    int64_t firstTap, taps, count, positionStep, tapStep;
    bool isDense = false;
  };

  /// Of a copy of the neurons, in elements.
  struct Shape {
    explicit Shape(const Matrix &matrix);
    int64_t size() const { return rows.count * columns.count * pixelPitch; }

    Axis rows, columns;
    int64_t firstChannel = 0, channels, pixelPitch;
  };

  /// Consecutive columns of the copy, and their first byte in a row of input.
  struct Stretch {
    int32_t column, count;
    /// Negative for padding.
    int64_t source;
  };

  void listStretches(int64_t stride);
  void listPositions(Scratch &scratch);
  const uint8_t *copy(Simd simd, const uint8_t *from, Scratch &scratch,
                      uint8_t *all) const;
  void copyInput(Simd simd, const uint8_t *input, uint8_t *packed) const;
  template <typename T>
  void fillPadding(T *plane, T value) const;

  Place input;
  int64_t copySize = 0;
  /// With no padding too, such neurons are read where they are.
  bool isOwnPlane, isInPlace;
  std::shared_ptr<const Weights> weights;
  std::shared_ptr<const std::vector<int32_t>> grid;
  Shape shape;
  int64_t inputRowBytes, elementBytes, padding;
  /// Between the pixels that the kernel reads.
  int64_t pixelBytes, rowBytes;
  llvm::SmallVector<Stretch, 3> stretches;
};

} // namespace npu::fast
