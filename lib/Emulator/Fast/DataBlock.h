// The neurons of a matrix instruction, laid out so that the kernel needs no
// test for padding.
#pragma once

#include "Digits.h"
#include "Fast.h"

namespace npu::fast {

class DataBlock {
public:
  DataBlock(const Device &device, const Matrix &matrix);

  /// Whether a copy of it fits the scratch.
  bool isSmall() const;
  /// The bytes of each digit, one after another and `size()` apart.
  const uint8_t *prepare(llvm::ArrayRef<Digit> digits, Scratch &scratch) const;
  int64_t size() const { return rows.count * rowPitch; }

  /// A neuron lies at its position's offset plus that of its filter element.
  void listPositions(std::vector<int64_t> &offsets) const;
  int64_t offsetOf(int64_t element) const;

  const Format format;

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
    bool hasPadding() const;
    void makeDense();

    WindowAxis window;
    int64_t firstTap, taps, count, positionStep, tapStep;
    bool isDense = false;
  };

  static Axis columnsOf(const Matrix &matrix);
  void copyRow(const uint8_t *from, uint8_t *to) const;
  void fillPadding(uint8_t *bytes, uint8_t value) const;

  const Device &device;
  const Matrix &matrix;
  Axis rows, columns;
  int64_t firstChannel = 0, channels;
  /// In elements.
  int64_t pixelPitch, rowPitch;
  /// Unsigned bytes with no padding are their own digit.
  bool isInPlace;
};

} // namespace npu::fast
