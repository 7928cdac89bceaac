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
Family constantOperators();
Family controlOperators();
Family elementaryOperators();
Family gridOperators();
Family indexingOperators();
Family normalizationOperators();
Family productOperators();
Family quantizationOperators();
Family recurrentOperators();
Family reductionOperators();
Family resizeOperators();
Family shapeOperators();
Family signalOperators();
Family slicingOperators();
Family windowOperators();

/// Null for an unknown name.
const Operator *findOperator(StringRef name);
/// Whether the shape of its result always depends on its input's values.
bool hasDataDependentShape(StringRef name);

inline constexpr int64_t oldestOpset = 7, newestOpset = 29;

/// Handlers and formulas that several families use.
Expr importConv(Node &node, const Expr &x, const Expr &weights);
Expr importAveragePool(Node &node, const Expr &x);
Expr importGemm(Node &node, Expr a, Expr b);
/// `take`, where a negative index counts from the end, and one out of range is
/// an error.
Expr gather(const Expr &x, int64_t axis, const Expr &indices);
Expr leakyRelu(Node &node, const Expr &x);
/// The axes that Softmax, LogSoftmax and Hardmax work on: before opset 13, all
/// axes from `axis` on.
Shape softmaxAxes(const Expr &x, int64_t axis, int64_t opset);
/// Adds `values` into zeros at constant row-major positions; -1 is nowhere.
Expr scatterAdd(ArrayRef<int64_t> shape, const Expr &positions,
                const Expr &values);

} // namespace npu::frontend
