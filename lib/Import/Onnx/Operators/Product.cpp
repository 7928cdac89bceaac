// Matrix products, and sums over named axes.
#include "Onnx/Table.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace npu::frontend {

/// A vector is one row, as in ONNX Runtime. Axes after the first are flattened,
/// as in Caffe2, whose exports have no Flatten before a Gemm.
static Expr asMatrix(const Expr &x) {
  if (x.rank() == 0)
    refuse("expected a matrix, got a scalar");
  if (x.rank() == 1)
    return x.reshape({1, x.count()});
  return x.reshape({x.size(0), elementCount(ArrayRef(x.shape()).drop_front())});
}

Expr importGemm(Node &n, Expr a, Expr b) {
  // Weights that came from Caffe are 1 x 1 x N x K.
  if (b.rank() == 4 && b.size(0) == 1 && b.size(1) == 1)
    b = b.reshape({b.size(2), b.size(3)});
  a = asMatrix(a);
  b = asMatrix(b);
  if (n.getFlag("transA"))
    a = a.transpose({1, 0});
  if (!n.getFlag("transB"))
    b = b.transpose({1, 0});
  return contract(a, b);
}

static Expr gemm(Node &n) {
  Expr y = importGemm(n, n[0], n[1]);
  double alpha = n.getFloat("alpha", 1), beta = n.getFloat("beta", 1);
  if (alpha != 1)
    y = y * alpha;
  Expr bias = n.optional(2);
  if (!bias || beta == 0)
    return y;
  return y + (beta == 1 ? bias : bias * beta);
}

namespace {
/// A tensor with a label for each axis: a letter, or for those of an ellipsis a
/// negative number that counts from its end.
struct Labelled {
  Expr tensor;
  Shape labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  int64_t axisOf(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  Shape sizesOf(ArrayRef<int64_t> some) const {
    return llvm::map_to_vector<4>(
        some, [&](int64_t label) { return tensor.size(axisOf(label)); });
  }
  Expr arranged(ArrayRef<int64_t> order) const {
    return tensor.transpose(llvm::map_to_vector(
        order, [&](int64_t label) { return axisOf(label); }));
  }
};
} // namespace

static Shape parseLabels(StringRef term, int64_t ellipsisAxes) {
  Shape labels;
  while (!term.empty()) {
    if (term.consume_front("...")) {
      llvm::append_range(labels, llvm::seq<int64_t>(-ellipsisAxes, 0));
      continue;
    }
    if (!llvm::isAlpha(term.front()))
      refuse("the equation has an unexpected '{0}'", term.take_front());
    labels.push_back(term.front());
    term = term.drop_front();
  }
  return labels;
}

/// Takes the diagonal of axes that share a label, so each is left once.
static Labelled withoutRepeats(Labelled x) {
  for (int64_t axis = x.tensor.rank() - 1; axis > 0; --axis) {
    int64_t first = x.axisOf(x.labels[axis]), size = x.tensor.size(axis);
    if (first == axis)
      continue;
    Shape shape = x.tensor.shape();
    if (shape[first] != size)
      refuse("the axes of a diagonal differ in size");
    shape.erase(shape.begin() + axis);
    shape[first] = size * size;
    x.tensor = slice(moveAxis(x.tensor, axis, first + 1).reshape(shape), first,
                     {0, size, size + 1});
    x.labels.erase(x.labels.begin() + axis);
  }
  return x;
}

static Labelled sumAllBut(const Labelled &x, ArrayRef<int64_t> kept) {
  Shape axes, labels;
  for (auto [axis, label] : llvm::enumerate(x.labels))
    if (llvm::is_contained(kept, label))
      labels.push_back(label);
    else
      axes.push_back(axis);
  return {squeeze(sum(x.tensor, axes), axes), labels};
}

static Labelled multiply(Labelled a, Labelled b, ArrayRef<int64_t> kept) {
  a = sumAllBut(a, join({kept, b.labels}));
  b = sumAllBut(b, join({kept, a.labels}));
  Shape batch, rows, columns, inner;
  for (int64_t label : a.labels)
    (!b.has(label)                     ? rows
     : llvm::is_contained(kept, label) ? batch
                                       : inner)
        .push_back(label);
  for (int64_t label : b.labels)
    if (!a.has(label))
      columns.push_back(label);
  Shape depth = broadcastShapes(a.sizesOf(inner), b.sizesOf(inner));
  auto matrices = [&](const Labelled &x, ArrayRef<int64_t> own) {
    Shape outer = x.sizesOf(batch), sizes = x.sizesOf(own);
    return broadcast(x.arranged(join({batch, own, inner})),
                     join({outer, sizes, depth}))
        .reshape(join({outer, elementCount(sizes), elementCount(depth)}));
  };
  Expr left = matrices(a, rows), right = matrices(b, columns);
  Expr y =
      inner.empty() ? left * moveAxis(right, -1, -2) : contract(left, right);
  return {y.reshape(join({ArrayRef(y.shape()).drop_back(2), a.sizesOf(rows),
                          b.sizesOf(columns)})),
          join({batch, rows, columns})};
}

/// From left to right. A label is summed over once no later operand has it.
static Expr multiplyAll(ArrayRef<Labelled> operands, ArrayRef<int64_t> output) {
  std::map<int64_t, size_t> lastUse;
  for (auto [index, operand] : llvm::enumerate(operands))
    for (int64_t label : operand.labels)
      lastUse[label] = index;
  Labelled result = operands[0];
  for (size_t next = 1; next < operands.size(); ++next) {
    Shape kept(output);
    for (auto [label, last] : lastUse)
      if (last > next)
        kept.push_back(label);
    result = multiply(result, operands[next], kept);
  }
  return sumAllBut(result, output).arranged(output);
}

static Expr einsum(Node &n) {
  std::string equation = n.getString("equation");
  llvm::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != n.inputCount())
    refuse("the equation has {0} terms for {1} inputs", terms.size(),
           n.inputCount());
  SmallVector<Labelled, 2> operands;
  std::map<int64_t, int64_t> counts;
  int64_t ellipsisAxes = 0;
  for (auto [input, term] : llvm::enumerate(terms)) {
    int64_t unnamed = std::max<int64_t>(
        n[input].rank() - std::ssize(parseLabels(term, 0)), 0);
    Shape labels = parseLabels(term, unnamed);
    if (std::ssize(labels) != n[input].rank())
      refuse("'{0}' does not fit the shape {1}", term, str(n[input].shape()));
    ellipsisAxes = std::max(ellipsisAxes, unnamed);
    for (int64_t label : labels)
      ++counts[label];
    operands.push_back(withoutRepeats({n[input], labels}));
  }
  Shape output = parseLabels(right, ellipsisAxes);
  if (!StringRef(equation).contains("->"))
    for (auto [label, count] : counts)
      if (label < 0 || count == 1)
        output.push_back(label);

  checkRank(std::ssize(output));
  return multiplyAll(operands, output);
}

Family productOperators() {
  constexpr StringRef note = "Of floats. Both operands may be computed.";
  return {"Matrix products",
          {{"Einsum", einsum, note},
           {"Gemm", gemm, note},
           {"MatMul", [](Node &n) { return matmul(n[0], n[1]); }, note}}};
}

} // namespace npu::frontend
