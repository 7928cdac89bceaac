// Conversion patterns from TOSA's operators to formulas of Builder/Builder.h.
#pragma once

#include "Builder/Model.h"
#include "Tosa/Values.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace npu::frontend {

/// Converts one kind of operator by a function that builds its equivalent in
/// the new model, and erases it.
template <typename Op>
struct TosaPattern : mlir::OpConversionPattern<Op> {
  using Build = std::function<mlir::LogicalResult(Op)>;
  TosaPattern(mlir::MLIRContext *context, Build build)
      : mlir::OpConversionPattern<Op>(context), build(std::move(build)) {}

  mlir::LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor,
                  mlir::ConversionPatternRewriter &rewriter) const override {
    if (failed(build(op)))
      return mlir::failure();
    rewriter.eraseOp(op);
    return mlir::success();
  }

  Build build;
};

/// The patterns for one function, and the state that they share.
class TosaConversion {
public:
  explicit TosaConversion(mlir::MLIRContext *context)
      : patterns(context), model(context) {}

  /// Adds a pattern for each operator. The formula takes the operator and the
  /// TosaValues, and gives the result.
  template <typename... Ops>
  void add(auto formula) {
    (patterns.add<TosaPattern<Ops>>(patterns.getContext(),
                                    [=, this](Ops op) {
                                      return define(op, [&] {
                                        return formula(op, values);
                                      });
                                    }),
     ...);
  }

  /// The same, for a formula that takes just the one or two operands.
  template <typename... Ops>
  void addElementwise(auto formula) {
    add<Ops...>([=](auto op, const TosaValues &known) {
      if constexpr (requires { op.getInput2(); })
        return formula(known[op.getInput1()], known[op.getInput2()]);
      else
        return formula(known[op->getOperand(0)]);
    });
  }

  /// Runs code that may throw a Refusal, and keeps that for the pass to report.
  /// All such code runs in here, so that no exception unwinds through MLIR.
  mlir::LogicalResult guard(mlir::Location location,
                            llvm::function_ref<void()> action);

  mlir::RewritePatternSet patterns;
  ModelBuilder model;
  TosaValues values{model.graph()};
  std::optional<std::pair<mlir::Location, Refusal>> refusal;

private:
  /// Defines an operator's result by a formula, in the operator's layer.
  mlir::LogicalResult define(mlir::Operation *op,
                             llvm::function_ref<Expr()> formula);

  /// Numbers the layers that have no name.
  int64_t position = 0;
};

/// One for each file of formulas.
void populateTosaArithmetic(TosaConversion &conversion);
void populateTosaMovement(TosaConversion &conversion);
void populateTosaWindows(TosaConversion &conversion);

} // namespace npu::frontend
