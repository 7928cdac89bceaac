// What each TOSA operator computes.
#include "Tosa/Operator.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

namespace npu::frontend {

using T = const TosaOperator &;

template <VectorOp op>
static Expr unary(T t) {
  return map(op, {t[0]});
}

template <VectorOp op>
static Expr binary(T t) {
  return map(op, {t[0], t[1]});
}

static Expr constant(T t) {
  return readConstant(t.graph, t.get<ElementsAttr>("values"));
}

/// An operand less its zero point.
static Expr centred(T t, size_t operand, size_t zero) {
  return t.real(operand) - t.real(zero).reshape({});
}

static Expr channelsFirst(const Expr &x) { return moveAxis(x, -1, 1); }
static Expr channelsLast(const Expr &x) { return moveAxis(x, 1, -1); }

static SmallVector<Sliding> windowOf(T t, ArrayRef<int64_t> kernel,
                                     ArrayRef<int64_t> pads) {
  Shape strides = t.getInts("stride");
  Shape dilations = t.op->getInherentAttr("dilation") ? t.getInts("dilation")
                                                      : Shape(kernel.size(), 1);
  if (strides.size() != kernel.size() || *llvm::min_element(strides) < 1)
    refuse("the strides {0} do not fit the kernel {1}", str(strides),
           str(kernel));
  SmallVector<Sliding> window;
  for (size_t n = 0; n < kernel.size(); ++n)
    window.push_back(
        {kernel[n], strides[n], dilations[n], pads[2 * n], pads[2 * n + 1]});
  return window;
}

static Expr convolution(T t, const Expr &weights, int64_t groups) {
  auto window =
      windowOf(t, ArrayRef(weights.shape()).drop_front(2), t.getInts("pad"));
  Expr y = conv(channelsFirst(centred(t, 0, 3)), weights, window, groups);
  return channelsLast(y + along(t.real(2), y, 1));
}

static Expr denseConvolution(T t) {
  return convolution(t, channelsFirst(centred(t, 1, 4)), 1);
}

static Expr depthwiseConvolution(T t) {
  Expr weights = centred(t, 1, 4);
  Expr filters = weights.reshape({weights.size(0), weights.size(1), -1, 1});
  return convolution(t, filters.transpose({2, 3, 0, 1}), weights.size(2));
}

static Expr transposedConvolution(T t) {
  Expr weights = centred(t, 1, 4).transpose({3, 0, 1, 2});
  Shape cuts = llvm::map_to_vector<4>(t.getInts("out_pad"), std::negate());
  return channelsLast(convTranspose(
      channelsFirst(centred(t, 0, 3)), weights, t.real(2),
      windowOf(t, ArrayRef(weights.shape()).drop_front(2), cuts), 1));
}

static Expr batchedMatMul(T t) {
  Expr a = centred(t, 0, 2), b = centred(t, 1, 3);
  if (a.size(0) != b.size(0))
    refuse("the batches of {0} and {1} differ", str(a.shape()), str(b.shape()));
  return matmul(a, b);
}

static SmallVector<Sliding> poolWindow(T t) {
  return windowOf(t, t.getInts("kernel"), t.getInts("pad"));
}

/// Floats that stand for the result's integers, made whole, and saturated.
static Expr toResult(const Expr &x, Scalar type) {
  if (type.isFloat())
    return x;
  return clamp(floor(x + 0.5), type.lowest(), type.highest());
}

static Expr averagePooling(T t) {
  Expr y =
      averagePool(channelsFirst(centred(t, 0, 1)), poolWindow(t), {{}, {}});
  return toResult(channelsLast(y) + t.real(2).reshape({}), t.resultType());
}

static Expr maxPooling(T t) {
  return channelsLast(
      pool(ReduceKind::Max, channelsFirst(t.real(0)), poolWindow(t)));
}

static Expr clampTo(T t) {
  auto bound = [&](StringRef name) {
    if (auto real = dyn_cast<FloatAttr>(t.get<Attribute>(name)))
      return real.getValueAsDouble();
    return t.get<IntegerAttr>(name).getValue().roundToDouble(
        t.resultType().kind == Scalar::Signed);
  };
  return clamp(t.operands[0], bound("min_val"), bound("max_val"));
}

static Expr multiply(T t) {
  int64_t shift = t.ints(2, 1)[0];
  if (shift == 0)
    return t[0] * t[1];
  return toResult(t.real(0) * t.real(1) * std::exp2(-shift), t.resultType());
}

static Expr negate(T t) {
  if (t.resultType().bits >= 32)
    return -t[0];
  return toResult(t.real(2).reshape({}) - centred(t, 0, 1), t.resultType());
}

static Expr shiftLeft(const Expr &x, In bits) {
  return map(VectorOp::ShiftLeft, {x, bits});
}
static Expr shiftRight(const Expr &x, In bits) {
  return map(VectorOp::ShiftRight, {x, bits});
}

static Expr arithmeticShift(T t) {
  Expr x = t[0], bits = t[1], y = shiftRight(x, bits);
  if (!t.getFlag("round"))
    return y;
  return y + where(bits > 0, shiftRight(x, max(bits - 1, 0)) & 1, 0);
}

static Expr logicalShift(T t) {
  Expr x = t[0], bits = t[1];
  double highest = Scalar{Scalar::Signed, x.type().bits}.highest();
  return where(bits > 0,
               shiftRight(shiftRight(x, 1) & highest, max(bits - 1, 0)), x);
}

static Expr leadingZeros(T t) {
  Expr x = t[0], count = where(x < 1, 1, t.graph.full({}, 0, x.type()));
  for (int bit = 1; bit < 31; ++bit)
    count = count + (x < std::exp2(bit)).retyped(x.type());
  return where(x < 0, 0, count + 1);
}

static Expr lookUp(T t) {
  Expr x = t[0], table = t[1].retyped(int32);
  if (x.type().bits == 8)
    return take(table, 0, x + 128);
  Expr index = shiftRight(x + 32768, 7), base = take(table, 0, index);
  return base * 128 + (take(table, 0, index + 1) - base) * (x & 127);
}

static Expr rescale(T t) {
  Scalar from = scalarOf(t.op->getOperand(0).getType()), to = t.resultType();
  Expr x = t.real(0) - t.real(3).reshape({});
  if (t.getFlag("input_unsigned")) {
    from.kind = Scalar::Unsigned;
    x = convert(convert(t[0], from), float32) -
        convert(convert(t[3], from), float32).reshape({});
  }
  if (t.getFlag("output_unsigned"))
    to.kind = Scalar::Unsigned;
  Expr scale = t.real(1) * pow(t.graph.full({}, 2), -t.real(2));
  Expr zero = convert(convert(t[4], to), float32).reshape({});
  Expr y = toResult(x * along(scale, x, -1) + zero, to);
  return to == t.resultType() ? y : convert(inType(y, to), t.resultType());
}

static Expr castTo(T t) {
  Expr x = t[0];
  Scalar type = t.resultType();
  if (x.type().isFloat() && !type.isFloat() && type != boolean)
    return clamp(round(x), type.lowest(), type.highest());
  return convert(x, type);
}

template <ReduceKind kind>
static Expr reduction(T t) {
  return reduce(kind, t[0], t.getInt("axis"));
}

static Expr argMax(T t) {
  int64_t axis = t.getInt("axis");
  return squeeze(argReduce(ReduceKind::Max, t[0], axis, /*last=*/false), axis);
}

static Expr concatenate(T t) {
  bool anyReal = llvm::any_of(t.operands,
                              [](const Expr &x) { return x.type().isFloat(); });
  SmallVector<Expr> parts;
  for (size_t n = 0; n < t.operands.size(); ++n)
    parts.push_back(anyReal && t.resultType().bits <= 16 ? t.real(n) : t[n]);
  return concat(parts, t.getInt("axis"));
}

static Expr padTo(T t) {
  Expr x = t.operands[0], value = t[2].reshape({});
  Shape pads = t.ints(1, 2 * x.rank()), low, high;
  if (!value.isConstant())
    refuse("expected a constant to pad with");
  for (auto [n, amount] : llvm::enumerate(pads))
    (n % 2 == 0 ? low : high).push_back(amount);
  return pad(x, low, high, value.values()[0]);
}

static Expr sliceBox(T t) {
  Expr x = t.operands[0];
  SmallVector<Span> spans;
  for (auto [whole, first, size] :
       llvm::zip(x.shape(), t.ints(1, x.rank()), t.ints(2, x.rank())))
    spans.push_back({first, size < 0 ? whole - first : size});
  return slice(x, spans);
}

static Expr transposeAxes(T t) {
  return t.operands[0].transpose(llvm::to_vector_of<int64_t>(
      t.get<DenseI32ArrayAttr>("perms").asArrayRef()));
}

static Expr gatherRows(T t) {
  Expr x = t.operands[0];
  return take(x.reshape({-1, x.size(2)}), 0,
              t[1] + t.graph.iota(x.size(0), 0, 2) * x.size(1));
}

static Expr resize(T t) {
  Expr x = t.real(0);
  Shape scales = t.ints(1, 4), offsets = t.ints(2, 2), borders = t.ints(3, 2);
  if (*llvm::min_element(scales) < 1)
    refuse("expected positive scales, got {0}", str(scales));
  bool isNearest = cast<tosa::ResizeOp>(t.op).getMode() ==
                   tosa::ResizeMode::NEAREST_NEIGHBOR;
  SmallVector<Resampling> axes;
  for (int64_t n : {0, 1}) {
    int64_t unit = scales[2 * n], step = scales[2 * n + 1], offset = offsets[n];
    int64_t last = x.size(1 + n) - 1;
    auto taps = [=](int64_t position) -> Taps {
      int64_t y = position * step + offset;
      int64_t left = llvm::divideFloorSigned(y, unit);
      double share = static_cast<double>(y - left * unit) / unit;
      auto pixel = [&](int64_t index) {
        return std::clamp<int64_t>(index, 0, last);
      };
      if (isNearest)
        return {{pixel(share < 0.5 ? left : left + 1), 1}};
      return {{pixel(left), 1 - share}, {pixel(left + 1), share}};
    };
    axes.push_back(
        {1 + n, (last * unit - offset + borders[n]) / step + 1, taps});
  }
  Expr y = resample(x, axes);
  // Integers are interpolated without the division.
  return isNearest || t.resultType().isFloat() ? y
                                               : y * (scales[0] * scales[2]);
}

TosaHandler findTosaHandler(Operation *op) {
  using enum VectorOp;
  static const llvm::StringMap<TosaHandler> handlers{
      {"abs", unary<Abs>},
      {"add", binary<Add>},
      {"argmax", argMax},
      {"arithmetic_right_shift", arithmeticShift},
      {"avg_pool2d", averagePooling},
      {"bitwise_and", binary<And>},
      {"bitwise_not", [](T t) { return t[0] ^ -1; }},
      {"bitwise_or", binary<Or>},
      {"bitwise_xor", binary<Xor>},
      {"cast", castTo},
      {"ceil", unary<Ceil>},
      {"clamp", clampTo},
      {"clz", leadingZeros},
      {"concat", concatenate},
      {"const", constant},
      {"const_shape", constant},
      {"conv2d", denseConvolution},
      {"conv3d", denseConvolution},
      {"cos", unary<Cos>},
      {"depthwise_conv2d", depthwiseConvolution},
      {"equal", binary<Equal>},
      {"erf", unary<Erf>},
      {"exp", unary<Exp>},
      {"floor", unary<Floor>},
      {"gather", gatherRows},
      {"greater", [](T t) { return t[0] > t[1]; }},
      {"greater_equal", [](T t) { return t[0] >= t[1]; }},
      {"identity", [](T t) { return t.operands[0]; }},
      {"intdiv", binary<Div>},
      {"log", unary<Log>},
      {"logical_and", binary<And>},
      {"logical_left_shift",
       [](T t) { return wrapped(shiftLeft(t[0], t[1])); }},
      {"logical_not", [](T t) { return t[0] ^ 1; }},
      {"logical_or", binary<Or>},
      {"logical_right_shift", logicalShift},
      {"logical_xor", binary<Xor>},
      {"matmul", batchedMatMul},
      {"max_pool2d", maxPooling},
      {"maximum", binary<Max>},
      {"minimum", binary<Min>},
      {"mul", multiply},
      {"negate", negate},
      {"pad", padTo},
      {"pow", [](T t) { return pow(t[0], t[1]); }},
      {"reciprocal", [](T t) { return 1 / t[0]; }},
      {"reduce_all", reduction<ReduceKind::Min>},
      {"reduce_any", reduction<ReduceKind::Max>},
      {"reduce_max", reduction<ReduceKind::Max>},
      {"reduce_min", reduction<ReduceKind::Min>},
      {"reduce_product", [](T t) { return product(t[0], t.getInt("axis")); }},
      {"reduce_sum", reduction<ReduceKind::Sum>},
      {"rescale", rescale},
      {"reshape",
       [](T t) {
         return t.operands[0].reshape(t.ints(1, t.operands[1].count()));
       }},
      {"resize", resize},
      {"reverse", [](T t) { return reverse(t.operands[0], t.getInt("axis")); }},
      {"rsqrt", [](T t) { return 1 / sqrt(t[0]); }},
      {"select", [](T t) { return where(t[0], t[1], t[2]); }},
      {"sigmoid", [](T t) { return sigmoid(t[0]); }},
      {"sin", unary<Sin>},
      {"slice", sliceBox},
      {"sub", binary<Sub>},
      {"table", lookUp},
      {"tanh", unary<Tanh>},
      {"tile",
       [](T t) {
         return tile(t.operands[0], t.ints(1, t.operands[0].rank()));
       }},
      {"transpose", transposeAxes},
      {"transpose_conv2d", transposedConvolution}};
  if (!isa_and_present<tosa::TosaDialect>(op->getDialect()))
    return nullptr;
  auto nanMode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  if (nanMode && nanMode.getValue() == tosa::NanPropagationMode::IGNORE)
    return nullptr;
  return handlers.lookup(op->getName().stripDialect());
}

} // namespace npu::frontend
