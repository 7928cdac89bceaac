// The table of operators, which the files in Operators/ fill.
#pragma once

#include "Onnx/Node.h"

#include <variant>

namespace npu::frontend {

struct Operator {
  /// With its domain in front, unless that is the standard one.
  StringRef name;
  std::variant<Expr (*)(Node &), Exprs (*)(Node &)> handler;
  /// What docs/operators.md says of its restrictions.
  StringRef note = {};
};

struct Family {
  StringRef title;
  std::vector<Operator> operators;
};

/// One for each file in Operators/.
Family activationOperators();
Family arithmeticOperators();
Family attentionOperators();
Family blockQuantizationOperators();
Family classicalOperators();
Family constantOperators();
Family controlOperators();
Family dynamicQuantizationOperators();
Family elementaryOperators();
Family fusedAttentionOperators();
Family fusedOperators();
Family gridOperators();
Family indexingOperators();
Family legacyOperators();
Family normalizationOperators();
Family productOperators();
Family qonnxOperators();
Family quantizationOperators();
Family randomOperators();
Family recurrentOperators();
Family reductionOperators();
Family regionOperators();
Family resizeOperators();
Family scatterOperators();
Family sequenceOperators();
Family shapeOperators();
Family signalOperators();
Family slicingOperators();
Family windowOperators();

/// Null for an unknown name.
const Operator *findOperator(StringRef name);
/// Whether the shape of its result always depends on its input's values.
bool hasDataDependentShape(StringRef name);
/// Whether it multiplies on the matrix unit.
bool isProduct(StringRef name);

/// Runs the handler of an operator in the table.
Exprs importAs(StringRef name, Node &node);
/// The same, for a node that may have the form of an opset before 7.
Exprs importAtOpset(StringRef name, Node &node);

inline constexpr int64_t oldestOpset = 1, newestOpset = 29;

/// Handlers and formulas that several families use.
Expr importConv(Node &node, const Expr &x, const Expr &weights);
/// The window of a convolution with these weights.
SmallVector<Sliding, 3> convWindow(Node &node, const Expr &x,
                                   const Expr &weights);
Expr importAveragePool(Node &node, const Expr &x);
Expr importGemm(Node &node, Expr a, Expr b);
/// `take`, where a negative index counts from the end, and one out of range is
/// an error.
Expr gather(const Expr &x, int64_t axis, const Expr &indices);
Exprs splitInto(const Expr &x, int64_t axis, ArrayRef<int64_t> sizes);
Expr gelu(const Expr &x, bool byTanh);
Expr leakyRelu(Node &node, const Expr &x);
/// The axes that Softmax, LogSoftmax and Hardmax work on: before opset 13, all
/// axes from `axis` on.
Shape softmaxAxes(const Expr &x, int64_t axis, int64_t opset);
/// The cache, with `update` written along an axis from `starts` on. There is a
/// start for each index of the first axis, or one for all.
Expr writeIntoCache(const Expr &cache, int64_t axis, const Expr &starts,
                    const Expr &update, bool isCircular = false);
/// Adds `values` into zeros at constant row-major positions; -1 is nowhere.
Expr scatterAdd(ArrayRef<int64_t> shape, const Expr &positions,
                const Expr &values);

} // namespace npu::frontend
