// Strided boxes of elements in buffers, and how a space is cut into tiles.
#pragma once

#include "npu/Machine/Operand.h"
#include "npu/Machine/Packing.h"
#include "npu/Support/Arithmetic.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MathExtras.h"

namespace npu::tile {

/// The size of the fewest parts, each at most `limit` and a multiple of `step`,
/// that cover `extent` evenly. It is `extent` if one part will do.
int64_t evenPart(int64_t extent, int64_t limit, int64_t step = 1);

/// A box of a tensor's elements.
struct TileBox {
  Shape offsets;
  Shape sizes;

  static TileBox whole(llvm::ArrayRef<int64_t> shape) {
    return {Shape(shape.size(), 0), Shape(shape)};
  }
  /// The part of a tensor of `shape` that broadcasts to this box.
  TileBox clippedTo(llvm::ArrayRef<int64_t> shape) const;
};

/// Visits the tiles of a space in row-major order.
void forEachTile(llvm::ArrayRef<int64_t> space, llvm::ArrayRef<int64_t> tile,
                 llvm::function_ref<void(const TileBox &)> visit);

struct View {
  Memory memory = Memory::None;
  /// The emitter's number for the buffer.
  size_t buffer = 0;
  int64_t offset = 0;
  Format format = {};
  Shape shape = {};
  /// In bytes. The last axis of power data is packed, and its stride is 1.
  Shape strides = {};

  static View dense(llvm::ArrayRef<int64_t> shape, const Format &format);
  static View bytes(int64_t count);
  /// One value, of any format, wherever `shape` asks for it.
  static View immediate(llvm::ArrayRef<int64_t> shape, const Format &format,
                        Word word);

  size_t rank() const { return shape.size(); }
  bool isDense() const;
  /// Whether the last axis is one run.
  bool hasRuns() const;
  /// The axes, from the largest stride to the smallest.
  Shape memoryOrder() const;

  /// This layout, at the start of `place`.
  View at(const View &place) const;
  View slice(const TileBox &box) const;
  View slice(size_t axis, int64_t first, int64_t count, int64_t step = 1) const;
  View permute(llvm::ArrayRef<int64_t> order) const;
  View broadcast(llvm::ArrayRef<int64_t> wider) const;
  View withUnitAxis(size_t axis) const;
  /// Only for a dense view.
  View reshape(llvm::ArrayRef<int64_t> other) const;
  /// The same memory, with the bytes of each element or packed run as last
  /// axis.
  View asBytes() const;
};

} // namespace npu::tile
