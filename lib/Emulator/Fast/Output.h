// The output stage: straight into memory, or else a block of rows at a time.
#pragma once

#include "Streams.h"

namespace npu::fast {

class OutputStage {
public:
  OutputStage(const Site &site, const Output &output);

  /// Rows from `first` to `end`, and where the sums of the first one lie.
  struct Rows {
    int64_t first, end;
    const uint8_t *sums;
    int64_t rowBytes, setBytes;
    bool isNarrow;
  };
  void write(const Device &device, Scratch &scratch, const Rows &rows) const;

private:
  template <size_t Sets, typename Sum>
  void forEachRow(const Rows &rows, int64_t first, int64_t count, int64_t lane,
                  float scale, auto take) const;
  template <size_t Sets, typename Sum, typename T>
  void writeDirectly(const Device &device, const Rows &rows) const;
  template <size_t Sets, typename Sum>
  void writeInBlocks(const Device &device, Scratch &scratch,
                     const Rows &rows) const;
  template <size_t Sets>
  void writeSets(const Device &device, Scratch &scratch,
                 const Rows &rows) const;

  int64_t sets, height, width, lanes, pitch, rowStride, columnStride;
  Clamp clamp;
  /// A row of biases, and one of scales for each set.
  std::vector<float> factors;
  const uint8_t *function;
  Elements result;
  /// Whether narrow sums go straight into memory.
  bool isDirect;
};

} // namespace npu::fast
