// The pass that replaces a function of TOSA by one of the npu dialect.
#include "Builder/Model.h"
#include "Tosa/Operator.h"
#include "npu/Import/Tosa.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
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

static void checkSupported(func::FuncOp function) {
  std::set<std::string> missing;
  for (Operation &op : function.front().without_terminator())
    if (!findTosaHandler(&op))
      missing.insert(op.getName().getStringRef().str() +
                     (op.hasAttr("nan_mode") ? " with nan_mode = IGNORE" : ""));
  if (!missing.empty())
    refuse("unsupported operator{0}: {1}", missing.size() > 1 ? "s" : "",
           llvm::join(missing, ", "));
}

static Expr convertOperator(Operation *op, GraphBuilder &graph,
                            const DenseMap<Value, Expr> &values) {
  TosaOperator view{op, graph, {}};
  for (Value operand : op->getOperands())
    view.operands.push_back(values.at(operand));
  Expr result = findTosaHandler(op)(view);
  auto declared = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (declared &&
      failed(verifyCompatibleShape(declared.getShape(), result.shape())))
    refuse("its operands give the shape {0}, not that of {1}",
           str(result.shape()), Type(declared));
  return result;
}

/// `at` follows the work, so that a refusal has a location.
static OwningOpRef<ModuleOp> convertFunction(func::FuncOp function,
                                             Location &at) {
  if (!function.getBody().hasOneBlock())
    refuse("expected a function of one block");
  checkSupported(function);
  ModelBuilder builder(function.getContext());
  DenseMap<Value, Expr> values;
  for (auto [n, argument] : llvm::enumerate(function.getArguments()))
    values[argument] = builder.addInput(
        portName(function.getArgAttrDict(n), "input" + Twine(n)),
        scalarOf(argument.getType()), inputShape(argument.getType()));
  for (auto [n, op] : llvm::enumerate(function.front().without_terminator())) {
    at = op.getLoc();
    if (!at->findInstanceOf<NameLoc>())
      at = NameLoc::get(
          StringAttr::get(op.getContext(),
                          op.getName().stripDialect() + "_" + Twine(n)),
          at);
    builder.graph().setOrigin(Origin(at));
    Expr result = convertOperator(&op, builder.graph(), values);
    values[op.getResult(0)] = result;
  }
  at = function.getLoc();
  for (auto [n, value] :
       llvm::enumerate(function.front().getTerminator()->getOperands()))
    builder.addOutput(
        portName(function.getResultAttrDict(n), "output" + Twine(n)),
        inType(values.at(value), scalarOf(value.getType())));
  return builder.finish();
}

namespace {
struct ConvertTosaToNpu : npu::impl::ConvertTosaToNpuBase<ConvertTosaToNpu> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto findTosa = [](Operation *op) {
      return isa_and_present<tosa::TosaDialect>(op->getDialect())
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    };
    if (!module.walk(findTosa).wasInterrupted())
      return;
    Location at = module.getLoc();
    try {
      if (!llvm::hasSingleElement(*module.getBody()) ||
          !isa<func::FuncOp>(module.getBody()->front()))
        refuse("expected a module of one function and nothing else");
      auto function = cast<func::FuncOp>(module.getBody()->front());
      at = function.getLoc();
      module.getBodyRegion().takeBody(
          convertFunction(function, at)->getBodyRegion());
    } catch (const Refusal &refusal) {
      emitError(at, refusal.message);
      return signalPassFailure();
    }
    for (NamedAttribute attribute :
         llvm::to_vector(module->getDiscardableAttrs()))
      if (!attribute.getName().strref().starts_with("npu."))
        module->removeAttr(attribute.getName());
  }
};
} // namespace
