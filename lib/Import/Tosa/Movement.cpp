// Constants and data movement, which leave floats that stand for integers so.
#include "Tosa/Operator.h"

using namespace mlir;

namespace npu::frontend {

using T = const TosaOperator &;

static Expr constant(T t) {
  return readConstant(t.graph, t.get<ElementsAttr>("values"));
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
              requireWithin(t[1], {0, x.size(1) - 1}, "indices") +
                  t.graph.iota(x.size(0), 0, 2) * x.size(1));
}

TosaFamily tosaMovement() {
  return {
      {"concat", concatenate},
      {"const", constant},
      {"const_shape", constant},
      {"gather", gatherRows},
      {"identity", [](T t) { return t.operands[0]; }},
      {"pad", padTo},
      {"reshape",
       [](T t) {
         return t.operands[0].reshape(t.ints(1, t.operands[1].count()));
       }},
      {"reverse", [](T t) { return reverse(t.operands[0], t.getInt("axis")); }},
      {"slice", sliceBox},
      {"tile",
       [](T t) {
         return tile(t.operands[0], t.ints(1, t.operands[0].rank()));
       }},
      {"transpose", transposeAxes}};
}

} // namespace npu::frontend
