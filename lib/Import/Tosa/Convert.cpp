// The dialect conversion from TOSA. Its patterns build a new function of the
// npu dialect, which replaces the source once every operator has been
// converted.
#include "Tosa/Patterns.h"
#include "npu/Import/Tosa.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace npu {
#define GEN_PASS_DEF_CONVERTTOSATONPU
#include "npu/Passes/Tosa.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::frontend;

void npu::registerTosaInput(DialectRegistry &registry) {
  registry.insert<tosa::TosaDialect, quant::QuantDialect>();
}

/// The name that TensorFlow's signature gives a port, or else a numbered one.
static std::string portName(DictionaryAttr attributes, const Twine &fallback) {
  auto path = attributes
                  ? attributes.getAs<ArrayAttr>("tf_saved_model.index_path")
                  : nullptr;
  if (path && path.size() == 1 && isa<StringAttr>(path[0]))
    return cast<StringAttr>(path[0]).str();
  return fallback.str();
}

static Shape inputShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Shape shape(tensor ? tensor.getShape() : ArrayRef<int64_t>());
  if (!shape.empty() && ShapedType::isDynamic(shape[0]))
    shape[0] = 1;
  if (!tensor || ShapedType::isDynamicShape(shape))
    refuse("expected inputs whose shapes are fixed but for the batch, got {0}",
           type);
  return shape;
}

static bool ignoresNans(Operation &op) {
  return llvm::any_of(op.getAttrs(), [](NamedAttribute attribute) {
    auto mode = dyn_cast<tosa::NanPropagationModeAttr>(attribute.getValue());
    return mode && mode.getValue() == tosa::NanPropagationMode::IGNORE;
  });
}

/// Names all the operators that have no pattern. The conversion itself would
/// stop at the first.
static LogicalResult checkSupported(func::FuncOp function,
                                    RewritePatternSet &patterns) {
  DenseSet<OperationName> known;
  for (const auto &pattern : patterns.getNativePatterns())
    if (std::optional<OperationName> root = pattern->getRootKind())
      known.insert(*root);
  std::set<std::string> missing;
  for (Operation &op : function.front())
    if (ignoresNans(op) || !known.contains(op.getName()))
      missing.insert(op.getName().getStringRef().str() +
                     (ignoresNans(op) ? " with nan_mode = IGNORE" : ""));
  if (missing.empty())
    return success();
  return emitError(function.getLoc())
         << "unsupported operator" << (missing.size() > 1 ? "s: " : ": ")
         << llvm::join(missing, ", ");
}

static LogicalResult convertInputs(func::FuncOp function,
                                   TosaConversion &conversion) {
  return conversion.guard(function.getLoc(), [&] {
    for (auto [n, argument] : llvm::enumerate(function.getArguments()))
      conversion.values.define(
          argument,
          conversion.model.addInput(
              portName(function.getArgAttrDict(n), "input" + Twine(n)),
              scalarOf(argument), inputShape(argument.getType())));
  });
}

static LogicalResult convertOutputs(func::ReturnOp op,
                                    TosaConversion &conversion) {
  func::FuncOp function = op.getParentOp();
  return conversion.guard(function.getLoc(), [&] {
    for (auto [n, value] : llvm::enumerate(op.getOperands()))
      conversion.model.addOutput(
          portName(function.getResultAttrDict(n), "output" + Twine(n)),
          conversion.values[value]);
  });
}

static LogicalResult convertFunction(func::FuncOp function,
                                     TosaConversion &conversion) {
  MLIRContext *context = function.getContext();
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "expected a function of one block");
  RewritePatternSet &patterns = conversion.patterns;
  populateTosaArithmetic(conversion);
  populateTosaMovement(conversion);
  populateTosaWindows(conversion);
  patterns.add<TosaPattern<func::ReturnOp>>(context, [&](func::ReturnOp op) {
    return convertOutputs(op, conversion);
  });
  if (failed(checkSupported(function, patterns)) ||
      failed(convertInputs(function, conversion)))
    return failure();

  ConversionTarget target(*context);
  target.addIllegalDialect<tosa::TosaDialect>();
  target.addLegalOp<func::FuncOp>();
  // TOSA's folders would bypass the patterns, which define each value.
  ConversionConfig config{.foldingMode = DialectConversionFoldingMode::Never};
  // A refusal says more than the driver's "failed to legalize".
  ScopedDiagnosticHandler quiet(context, [&](Diagnostic &) {
    return success(conversion.refusal.has_value());
  });
  return applyFullConversion(function, target, std::move(patterns), config);
}

static bool hasTosa(ModuleOp module) {
  auto findTosa = [](Operation *op) {
    return isa_and_present<tosa::TosaDialect>(op->getDialect())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return module.walk(findTosa).wasInterrupted();
}

namespace {
struct ConvertTosaToNpu : npu::impl::ConvertTosaToNpuBase<ConvertTosaToNpu> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!hasTosa(module))
      return;
    auto function = dyn_cast<func::FuncOp>(module.getBody()->front());
    if (!function || !llvm::hasSingleElement(*module.getBody())) {
      emitError(module.getLoc(),
                "expected a module of one function and nothing else");
      return signalPassFailure();
    }
    TosaConversion conversion(&getContext());
    if (failed(convertFunction(function, conversion))) {
      if (conversion.refusal)
        emitError(conversion.refusal->first,
                  conversion.refusal->second.message);
      return signalPassFailure();
    }
    module.getBodyRegion().takeBody(conversion.model.finish()->getBodyRegion());
    for (NamedAttribute attribute :
         llvm::to_vector(module->getDiscardableAttrs()))
      if (!attribute.getName().strref().starts_with("npu."))
        module->removeAttr(attribute.getName());
  }
};
} // namespace
