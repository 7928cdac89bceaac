// Weights of a few bits, packed into bytes, with a scale for each block. They
// are unpacked into floats when compiling.
#include "Onnx/Operators/Quantization.h"

namespace npu::frontend {

/// The fields of each byte, lowest first, along the last axis.
static Expr unpack(const Expr &bytes, int64_t bits) {
  if (bytes.type() != uint8 || !llvm::is_contained({2, 4, 8}, bits))
    refuse("expected fields of 2, 4 or 8 bits in uint8, got {0} bits in {1}",
           bits, bytes.type().str());
  Expr shifts = bytes.graph().iota(8 / bits, 0, 1) * bits;
  Shape shape = withRank(bytes, std::max<int64_t>(bytes.rank(), 1)).shape();
  shape.back() *= 8 / bits;
  return ((unsqueeze(bytes.retyped(int32), -1) >> shifts) & ((1 << bits) - 1))
      .reshape(shape);
}

/// The zero point of packed fields that have none.
static Expr middleOf(GraphBuilder &graph, const Expr &scales, int64_t bits) {
  return graph.full(scales.shape(), std::exp2(bits - 1));
}

static int64_t positive(Node &n, StringRef name,
                        std::optional<int64_t> fallback = {}) {
  int64_t value = n.getInt(name, fallback);
  if (value < 1)
    refuse("expected a positive '{0}', got {1}", name, value);
  return value;
}

static Expr matMulNBits(Node &n) {
  // It lets a runtime round the neurons, and does not ask that.
  n.ignore({"accuracy_level"});
  n.requireInt("weight_prepacked", 0);
  int64_t depth = positive(n, "K"), channels = positive(n, "N"),
          bits = n.getInt("bits", 4);
  int64_t block = positive(n, "block_size"),
          blocks = llvm::divideCeilSigned(depth, block);
  Expr fields = unpack(n[1], bits).reshape({channels, blocks, block});
  Expr scales = n[2].reshape({channels, blocks, 1});
  Expr zeros = n.has(3) ? n[3].reshape({channels, -1})
                        : middleOf(n.graph(), scales, bits);
  if (!zeros.type().isFloat())
    zeros = slice(unpack(zeros, bits), 1, {0, blocks});
  Expr weights = dequantize(fields, scales, zeros.reshape(scales.shape()))
                     .reshape({channels, -1});
  Expr y = matmul(n[0], moveAxis(slice(weights, 1, {0, depth}), 0, 1));
  return n.has(5) ? y + n[5] : y;
}

/// The 4-bit codes of bitsandbytes: FP4, and then NF4, whose values are
/// quantiles of the normal distribution.
static constexpr std::array<std::array<double, 16>, 2> codebooks{
    {{0, 1.0 / 192, 2.0 / 3, 1, 1.0 / 3, 0.5, 1.0 / 6, 0.25, 0, -1.0 / 192,
      -2.0 / 3, -1, -1.0 / 3, -0.5, -1.0 / 6, -0.25},
     {-1, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453,
      -0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0,
      0.07958029955625534, 0.16093020141124725, 0.24611230194568634,
      0.33791524171829224, 0.44070982933044434, 0.5626170039176941,
      0.7229568362236023, 1}}};

static Expr matMulBnb4(Node &n) {
  n.ignore({"training_mode"});
  n.requireInt("transB", 1);
  int64_t kind = n.getInt("quant_type");
  if (kind < 0 || kind >= std::ssize(codebooks))
    refuse("expected a quant_type of 0 or 1, got {0}", kind);
  Shape shape{positive(n, "N"), positive(n, "K")};
  Expr table = n.graph().tabulate(
      16, float32, [&](int64_t code) { return codebooks[kind][code]; });
  // The high half of a byte comes first, and blocks run on across rows.
  Expr codes = reverse(unpack(n[1].reshape({-1, 1}), 4), 1).reshape(-1);
  Expr values = take(table, 0, slice(codes, 0, {0, checkedCount(shape)}));
  Expr weights =
      dequantize(values, n[2].reshape(-1), {}, {0, positive(n, "block_size")});
  return matmul(n[0], moveAxis(weights.reshape(shape), 0, 1));
}

static Expr gatherBlockQuantized(Node &n) {
  Expr table = n[0], scales = n[2], zeros = n.optional(3);
  int64_t bits = n.getInt("bits", 4), axis = n.getInt("gather_axis", 0);
  if (table.type() == uint8) {
    table = unpack(table, bits);
    zeros = zeros ? slice(unpack(zeros, bits), -1, {0, scales.size(-1)})
                  : middleOf(n.graph(), scales, bits);
  }
  Granularity by{n.getInt("quantize_axis", 1), positive(n, "block_size", 128)};
  // An index out of range gives zeros.
  Expr indices = where(n[1] < 0, n[1] + table.size(axis), n[1]);
  return take(convert(dequantize(table, scales, zeros, by), scales.type()),
              axis, indices);
}

Family blockQuantizationOperators() {
  constexpr StringRef note = "The weights are unpacked, and quantized again.";
  return {"Weights in blocks",
          {{"com.microsoft.GatherBlockQuantized", gatherBlockQuantized, note},
           {"com.microsoft.MatMulBnb4", matMulBnb4, note},
           {"com.microsoft.MatMulNBits", matMulNBits, note}}};
}

} // namespace npu::frontend
