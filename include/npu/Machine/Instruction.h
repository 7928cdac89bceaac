// The table of instructions. Each `describe` lists an instruction's fields in
// the order of their bits, and drives encoding, decoding, the assembly syntax
// and the manual. It calls
//
//   v.field(name, member, bits, meaning)   for an unsigned integer, a flag, an
//                                          enumeration or a float32
//   v.operand(name, member, layout, meaning)
//
// Every instruction reads all its operands before it writes any.
#pragma once

#include "npu/Machine/Operand.h"
#include "npu/Numerics/Reducer.h"

#include <variant>

namespace npu {

/// Which parts of an Operand are encoded, after its memory and its address.
struct OperandLayout {
  bool hasFormat = false;
  unsigned strides = 0;
  unsigned strideBits = 28;
  unsigned addressBits = 32;
};

inline constexpr unsigned extentBits = 24;
inline constexpr unsigned dramAddressBits = 36;

/// The size of a box, outermost axis first.
using Extents = std::array<int64_t, 4>;

void describeExtents(auto &extents, auto &v) {
  v.field("extent0", extents[0], extentBits, "size of the outermost axis");
  v.field("extent1", extents[1], extentBits, "size of the second axis");
  v.field("extent2", extents[2], extentBits, "size of the third axis");
  v.field("extent3", extents[3], extentBits, "size of the innermost axis");
}

void describeClamp(auto &clamp, auto &v) {
  v.field("low", clamp.low, 32, "least result");
  v.field("high", clamp.high, 32, "greatest result");
}

void describeFunction(auto &function, auto &v) {
  v.field("function", function, 2,
          "the function register to apply after the clamp; 0 for none");
}

/// How windows slide along one axis. Tap `t` of position `p` reads input
/// `p * stride + t * dilation - pad`, which is padding outside 0 to `input`.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;

  bool operator==(const WindowAxis &) const = default;
};

struct Window {
  WindowAxis y, x;

  static void describe(auto &w, auto &v) {
    v.field("input_height", w.y.input, extentBits, "rows of input; may be 0");
    v.field("input_width", w.x.input, extentBits, "columns of input; may be 0");
    v.field("height", w.y.output, 16, "rows of positions");
    v.field("width", w.x.output, 16, "columns of positions");
    v.field("kernel_height", w.y.kernel, 16, "rows of taps");
    v.field("kernel_width", w.x.kernel, 16, "columns of taps");
    v.field("stride_y", w.y.stride, 16, "input rows between positions");
    v.field("stride_x", w.x.stride, 16, "input columns between positions");
    v.field("dilation_y", w.y.dilation, 16, "input rows between taps");
    v.field("dilation_x", w.x.dilation, 16, "input columns between taps");
    v.field("pad_top", w.y.pad, 16, "rows of padding above the input");
    v.field("pad_left", w.x.pad, 16, "columns of padding before the input");
  }
  int64_t positions() const { return y.output * x.output; }
  int64_t taps() const { return y.kernel * x.kernel; }
  bool operator==(const Window &) const = default;
};

/// What loads and stores have in common (I4). Equal formats copy the bits, and
/// others convert as the vector unit's `copy` does.
struct Transfer {
  Extents extents = {1, 1, 1, 1};
  Operand source, result;

  static void describe(auto &i, auto &v) {
    describeExtents(i.extents, v);
    v.operand("source", i.source, {true, 4, 32, dramAddressBits},
              "the box to read");
    v.operand("result", i.result, {true, 4, 32, dramAddressBits},
              "the box to write");
  }
  bool operator==(const Transfer &) const = default;
};

struct Load : Transfer {
  static constexpr const char *mnemonic = "load";
  static constexpr const char *summary =
      "Copies a box from DRAM or a buffer to a buffer or the table registers.";
};

struct Store : Transfer {
  static constexpr const char *mnemonic = "store";
  static constexpr const char *summary = "Copies a box from a buffer to DRAM.";
};

/// U1 to U4. A filter is flattened by row, column and channel, and the
/// instruction covers its elements `first` to `first + depth`, in blocks of
/// `units`. Position p adds into accumulator row `address + p`, modulo
/// 2^accumulator_bits, the products of Codec::toInteger of both operands.
struct Matrix {
  static constexpr const char *mnemonic = "matrix";
  static constexpr const char *summary =
      "Runs weight blocks over one data block, and accumulates.";

  Window window;
  int64_t channels = 1;
  int64_t lanes = 1;
  int64_t first = 0;
  int64_t depth = 1;
  bool depthwise = false;
  bool accumulate = false;
  uint64_t skip = 0;
  Operand input, weights, accumulators;
  bool sideBySide = false;
  int64_t padding = 0;
  int64_t inputSpans = 0, weightSpans = 0;

  static void describe(auto &i, auto &v) {
    Window::describe(i.window, v);
    v.field("channels", i.channels, extentBits,
            "input channels of a filter; 1 in depthwise mode");
    v.field("lanes", i.lanes, 16, "slaves in use");
    v.field("first", i.first, 32, "first element of the filter");
    v.field("depth", i.depth, extentBits, "weights for each slave");
    v.field("depthwise", i.depthwise, 1, "slave n reads channel n alone");
    v.field("accumulate", i.accumulate, 1,
            "add to the rows; if 0, all their lanes are cleared first");
    v.field("skip", i.skip, 64,
            "bit `block * terms + term` masks out that term of that block");
    v.operand("input", i.input, {true, 2},
              "row, column, channel; in the neuron buffer");
    v.operand("weights", i.weights, {true, 1},
              "slave, then `depth` weights; in the weight buffer");
    v.operand("accumulators", i.accumulators, {}, "a row for each position");
    v.field("side_by_side", i.sideBySide, 1,
            "all terms of the weights use the first table, in one block");
    v.field("padding", i.padding, 16,
            "the bits of a fixed-point neuron that lies outside the input");
    v.field("input_spans", i.inputSpans, 8,
            "passes for each term of the neurons; 0 for as many as one "
            "exponent for each code would take");
    v.field("weight_spans", i.weightSpans, 8, "the same for the weights");
  }
  bool operator==(const Matrix &) const = default;
};

/// U5.
struct Output {
  static constexpr const char *mnemonic = "output";
  static constexpr const char *summary =
      "Scales, clamps and converts rows of accumulators.";

  int64_t height = 1;
  int64_t width = 1;
  int64_t lanes = 1;
  Clamp clamp;
  Operand accumulators, scales, result;
  int64_t extraSets = 0;
  int64_t setPitch = 0;
  int64_t function = 0;

  int64_t sets() const { return 1 + extraSets; }
  /// Of one channel in `scales`.
  static int64_t scaleBytes(int64_t sets) { return 4 * (sets + 1); }
  /// Which of a channel's floats there is the scale of a set.
  static int64_t scaleIndex(int64_t set) { return set == 0 ? 0 : set + 1; }
  static constexpr int64_t biasIndex = 1;

  static void describe(auto &i, auto &v) {
    v.field("height", i.height, 16, "rows of positions");
    v.field("width", i.width, 16, "columns of positions");
    v.field("lanes", i.lanes, 16, "channels");
    describeClamp(i.clamp, v);
    v.operand("accumulators", i.accumulators, {}, "a row for each position");
    v.operand("scales", i.scales, {},
              "for each channel, in float32: its scale, its bias, and a scale "
              "for each extra set; in the weight buffer");
    v.operand("result", i.result, {true, 2},
              "row, column, channel; in the neuron buffer");
    v.field("extra_sets", i.extraSets, 2, "further sets of rows to add in");
    v.field("set_pitch", i.setPitch, 16, "rows from one set to the next");
    describeFunction(i.function, v);
  }
  bool operator==(const Output &) const = default;
};

/// U6.
struct Vector {
  static constexpr const char *mnemonic = "vector";
  static constexpr const char *summary =
      "Applies one operation to each element of a box.";

  VectorOp op = VectorOp::Copy;
  bool transpose = false;
  Extents extents = {1, 1, 1, 1};
  Clamp clamp;
  Operand a, b, c, result;
  int64_t function = 0;

  static void describe(auto &i, auto &v) {
    v.field("op", i.op, 6, "the operation");
    v.field("transpose", i.transpose, 1,
            "a `copy` whose `a` is contiguous along the third axis and whose "
            "result along the fourth goes through the transposer");
    describeExtents(i.extents, v);
    describeClamp(i.clamp, v);
    v.operand("a", i.a, {true, 4}, "first operand");
    v.operand("b", i.b, {true, 4}, "second operand, if any");
    v.operand("c", i.c, {true, 4}, "third operand, if any");
    v.operand("result", i.result, {true, 4}, "the box to write");
    describeFunction(i.function, v);
  }
  bool operator==(const Vector &) const = default;
};

/// U6, with the arithmetic of poolTap.
struct Pool {
  static constexpr const char *mnemonic = "pool";
  static constexpr const char *summary =
      "Combines the taps of each window in float32, channel by channel.";

  ReduceKind kind = ReduceKind::Sum;
  Window window;
  int64_t channels = 1;
  float scale = 1;
  Clamp clamp;
  Operand input, result;

  static void describe(auto &i, auto &v) {
    v.field("kind", i.kind, 2, "how taps combine");
    Window::describe(i.window, v);
    v.field("channels", i.channels, extentBits, "channels");
    v.field("scale", i.scale, 32, "factor on each tap of a sum");
    describeClamp(i.clamp, v);
    v.operand("input", i.input, {true, 2}, "row, column, channel");
    v.operand("result", i.result, {true, 2}, "row, column, channel");
  }
  bool operator==(const Pool &) const = default;
};

/// U7 and U8, with the arithmetic of reduceSegments: in int32 for an int32
/// input, else in float32. Results that the segments do not fill are the
/// identity, and those past `results` are dropped.
struct Reduce {
  static constexpr const char *mnemonic = "reduce";
  static constexpr const char *summary =
      "Reduces the segments of a run in the staged reducer.";

  ReduceKind kind = ReduceKind::Sum;
  int64_t count = 1;
  int64_t results = 1;
  int64_t firstLane = 0;
  int64_t period = 0;
  Operand input, ends, carry, result;

  static void describe(auto &i, auto &v) {
    v.field("kind", i.kind, 2, "how elements combine");
    v.field("count", i.count, extentBits, "elements to read");
    v.field("results", i.results, extentBits, "results to write");
    v.field("first_lane", i.firstLane, 16, "the lane of the first element");
    v.field("period", i.period, extentBits,
            "a segment ends after every so many elements; 0 for none");
    v.operand("input", i.input, {true}, "a run of elements");
    v.operand("ends", i.ends, {},
              "if used, a bit for each element, lowest first, that also sets "
              "the segment register");
    v.operand("carry", i.carry, {true}, "if used, opens the first segment");
    v.operand("result", i.result, {true}, "a run of results");
  }
  bool operator==(const Reduce &) const = default;
};

/// Copies rows bit for bit. The indices pick rows of the source, or for a store
/// rows of the result. An index outside those rows copies nothing.
struct IndexedRows {
  int64_t outer = 1;
  int64_t count = 1;
  int64_t inner = 1;
  int64_t first = 0;
  int64_t rows = 1;
  Operand source, indices, result;

  static void describeRows(auto &i, auto &v, OperandLayout layout) {
    v.field("outer", i.outer, extentBits, "tables that share the indices");
    v.field("count", i.count, extentBits, "indices");
    v.field("inner", i.inner, extentBits, "elements in a row");
    v.field("first", i.first, 32, "the index of a table's first row");
    v.field("rows", i.rows, extentBits, "rows in a table");
    v.operand("source", i.source, layout, "table, row, element");
    v.operand("indices", i.indices, {}, "a run of int32");
    v.operand("result", i.result, layout,
              "table, row, element; in the source's format");
  }
  static void describe(auto &i, auto &v) {
    describeRows(i, v, {true, 2, 32, dramAddressBits});
  }
  bool operator==(const IndexedRows &) const = default;
};

/// U6. `result[o, n, i] = source[o, indices[n] - first, i]`.
struct Gather : IndexedRows {
  static constexpr const char *mnemonic = "gather";
  static constexpr const char *summary = "Picks rows by computed indices.";

  static void describe(auto &i, auto &v) { describeRows(i, v, {true, 2}); }
};

/// I7. A gather whose source is in DRAM.
struct LoadRows : IndexedRows {
  static constexpr const char *mnemonic = "load_rows";
  static constexpr const char *summary =
      "Loads the rows of DRAM that computed indices pick.";
};

/// I7. `result[o, indices[n] - first, i] = source[o, n, i]`, in the order of n.
struct StoreRows : IndexedRows {
  static constexpr const char *mnemonic = "store_rows";
  static constexpr const char *summary =
      "Stores to the rows of DRAM that computed indices pick.";
};

/// I5. Where DRAM is shared the message is empty: nothing is copied, and
/// `source` is the interval of DRAM that it hands over.
struct Send {
  static constexpr const char *mnemonic = "send";
  static constexpr const char *summary =
      "Writes a run of bytes into another device's DRAM.";

  int64_t peer = 0;
  int64_t bytes = 0;
  Operand source, remote;

  static void describe(auto &i, auto &v) {
    v.field("peer", i.peer, 8, "the receiver");
    v.field("bytes", i.bytes, 32, "length of the run");
    v.operand("source", i.source, {.addressBits = dramAddressBits},
              "in DRAM or the neuron buffer");
    v.operand("remote", i.remote, {.addressBits = dramAddressBits},
              "in the receiver's DRAM");
  }
  bool operator==(const Send &) const = default;
};

/// I5.
struct Receive {
  static constexpr const char *mnemonic = "receive";
  static constexpr const char *summary =
      "Waits for a sender's next message, and counts as its write.";

  int64_t peer = 0;
  int64_t bytes = 0;
  Operand result;

  static void describe(auto &i, auto &v) {
    v.field("peer", i.peer, 8, "the sender");
    v.field("bytes", i.bytes, 32, "length of the run");
    v.operand("result", i.result, {.addressBits = dramAddressBits},
              "where the message lands, in DRAM");
  }
  bool operator==(const Receive &) const = default;
};

/// The position of an alternative is its opcode.
using InstructionBody =
    std::variant<Load, Store, Matrix, Output, Vector, Pool, Reduce, Gather,
                 Send, Receive, LoadRows, StoreRows>;

inline llvm::StringRef mnemonicOf(const InstructionBody &body) {
  return std::visit([](const auto &i) { return i.mnemonic; }, body);
}

struct Instruction {
  InstructionBody body;
  /// The device that runs it.
  int64_t device = 0;
  /// An index into Program::layers; kept beside the words, not in them.
  int64_t layer = 0;

  bool operator==(const Instruction &) const = default;
};

} // namespace npu
