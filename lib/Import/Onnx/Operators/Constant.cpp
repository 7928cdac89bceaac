// Tensors that are known when compiling, shapes included.
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

namespace npu::frontend {

static Expr constant(Node &n) {
  GraphBuilder &graph = n.graph();
  if (n.hasAttribute("value_float"))
    return graph.full({}, n.getFloat("value_float"));
  if (n.hasAttribute("value_int"))
    return graph.full({}, n.getInt("value_int"), int64);
  if (n.hasAttribute("value_ints"))
    return graph.list(n.getInts("value_ints"));
  if (n.hasAttribute("value_floats"))
    return n.getFloatTensor("value_floats");
  // This names the attribute of a string or a sparse tensor.
  if (!n.hasAttribute("value"))
    n.checkAllRead();
  return n.getTensor("value");
}

static Expr constantOfShape(Node &n) {
  Expr value = n.hasAttribute("value") ? n.getTensor("value").reshape({})
                                       : n.graph().full({}, 0);
  return n.graph().full(n.ints(0), value.values()[0], value.type());
}

static Expr range(Node &n) {
  n.ignore({"stash_type"});
  double start = n.scalar(0), limit = n.scalar(1), delta = n.scalar(2);
  double count = std::max(std::ceil((limit - start) / delta), 0.0);
  if (!(count <= limits::elements) || n[0].isSaturated() || n[1].isSaturated())
    refuse("cannot count from {0} to {1} in steps of {2}", start, limit, delta);
  return n.graph().tabulate(
      static_cast<int64_t>(count), n[0].type(),
      [&](int64_t index) { return start + index * delta; });
}

static Expr eyeLike(Node &n) {
  Expr x = n[0];
  Expr diagonal = equal(n.graph().iota(x.size(1), 1, 2) - n.getInt("k", 0),
                        n.graph().iota(x.size(0), 0, 2));
  return convert(diagonal, n.hasAttribute("dtype") ? scalarOf(n.getInt("dtype"))
                                                   : x.type());
}

/// A position in 0 to `size`, where a negative one counts from the end.
static int64_t clampedIndex(int64_t index, int64_t size) {
  return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
}

static Expr shape(Node &n) {
  Shape sizes = n[0].shape();
  int64_t rank = n[0].rank(), end = clampedIndex(n.getInt("end", rank), rank);
  int64_t start = std::min(clampedIndex(n.getInt("start", 0), rank), end);
  return n.graph().list(ArrayRef(sizes).slice(start, end - start));
}

Family constantOperators() {
  return {"Constants",
          {{"Constant", constant, "Dense numbers."},
           {"ConstantOfShape", constantOfShape},
           {"EyeLike", eyeLike},
           {"Range", range},
           {"Shape", shape},
           {"Size",
            [](Node &n) { return n.graph().full({}, n[0].count(), int64); }}}};
}

} // namespace npu::frontend
