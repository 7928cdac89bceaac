// Conversion patterns from TOSA's operators to formulas of Builder/Builder.h.
#pragma once

#include "Builder/Model.h"
#include "Tosa/Values.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace npu::frontend {

/// What the patterns share while one function is converted.
class TosaConversion {
public:
  explicit TosaConversion(mlir::MLIRContext *context) : model(context) {}

  /// Runs code that may throw a Refusal, and keeps that for the pass to report.
  /// All such code runs in here, since MLIR is built without exceptions and
  /// none may unwind through it.
  mlir::LogicalResult guard(mlir::Location location,
                            llvm::function_ref<void()> action);
  /// Defines an operator's result by a formula, in the operator's layer.
  mlir::LogicalResult define(mlir::Operation *op,
                             llvm::function_ref<Expr()> formula);

  ModelBuilder model;
  TosaValues values{model.graph()};
  std::optional<std::pair<mlir::Location, Refusal>> refusal;

private:
  /// Numbers the layers that have no name.
  int64_t position = 0;
};

/// Converts one kind of operator by a formula for its result.
template <typename Op>
class FormulaPattern : public mlir::OpConversionPattern<Op> {
public:
  using Formula = Expr (*)(Op, const TosaValues &);

  FormulaPattern(mlir::MLIRContext *context, TosaConversion &conversion,
                 Formula formula)
      : mlir::OpConversionPattern<Op>(context), conversion(conversion),
        formula(formula) {}

  mlir::LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor,
                  mlir::ConversionPatternRewriter &rewriter) const override {
    if (failed(conversion.define(
            op, [&] { return formula(op, conversion.values); })))
      return mlir::failure();
    rewriter.eraseOp(op);
    return mlir::success();
  }

private:
  TosaConversion &conversion;
  Formula formula;
};

/// The set of patterns, while it is being filled.
struct TosaPatterns {
  /// Adds the pattern of each operator, with a formula that takes the operator
  /// and the TosaValues. A generic lambda can serve several.
  template <typename... Ops>
  void add(auto formula) {
    (set.add<FormulaPattern<Ops>>(set.getContext(), conversion, formula), ...);
  }

  mlir::RewritePatternSet &set;
  TosaConversion &conversion;
};

/// One for each file of formulas.
void populateTosaArithmetic(TosaPatterns patterns);
void populateTosaMovement(TosaPatterns patterns);
void populateTosaWindows(TosaPatterns patterns);

} // namespace npu::frontend
