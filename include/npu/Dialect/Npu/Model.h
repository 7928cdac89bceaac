// What a module says about the model as a whole.
#pragma once

#include "npu/Dialect/Npu/Layer.h"
#include "npu/Dialect/Npu/Npu.h"

namespace npu {

/// A PortAttr on each argument and result of the model's function.
inline constexpr llvm::StringLiteral portAttrName = "npu.port";
/// On the module: the target's YAML, an array of FrozenAttr, and a unit
/// attribute for a model that was calibrated on random data.
inline constexpr llvm::StringLiteral targetAttrName = "npu.target";
inline constexpr llvm::StringLiteral frozenAttrName = "npu.frozen";
inline constexpr llvm::StringLiteral timingOnlyAttrName = "npu.timing_only";
/// On the module too: an array of ToleranceAttr, and a unit attribute for a
/// model whose source computes in float64.
inline constexpr llvm::StringLiteral tolerancesAttrName = "npu.tolerances";
inline constexpr llvm::StringLiteral float64AttrName = "npu.float64";
/// In place of a port, on a result that was an npu.require: its complaint.
inline constexpr llvm::StringLiteral checkAttrName = "npu.check";
/// On an operator: the device that runs it.
inline constexpr llvm::StringLiteral deviceAttrName = "npu.device";

/// The module's one function, with one block of npu operators; or a diagnostic.
mlir::FailureOr<mlir::func::FuncOp> getModel(mlir::ModuleOp module);

/// Runs an action on the module's model and target, if it has them.
mlir::LogicalResult withModel(
    mlir::ModuleOp module,
    llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp, const Target &)>
        action);

/// A port with a tensor's own shape and order.
Port plainPort(const llvm::Twine &name, mlir::Type tensor);
/// Without a PortAttr, a port is plain, and called `input0`, `output0` and so
/// on.
std::vector<Port> getInputPorts(mlir::func::FuncOp model);
std::vector<Port> getOutputPorts(mlir::func::FuncOp model);

/// A value, and the one attribute that it has as a result of the model.
using NewResult = std::pair<mlir::Value, mlir::NamedAttribute>;
void appendResults(mlir::func::FuncOp model, llvm::ArrayRef<NewResult> results);

std::vector<FrozenInput> getFrozenInputs(mlir::ModuleOp module);
void setFrozenInputs(mlir::ModuleOp module, llvm::ArrayRef<FrozenInput> inputs);

std::vector<Tolerance> getTolerances(mlir::ModuleOp module);
void setTolerances(mlir::ModuleOp module, llvm::ArrayRef<Tolerance> tolerances);

/// The module's target, which is `edge` unless one was set; or a diagnostic.
mlir::FailureOr<Target> getTarget(mlir::ModuleOp module);
void setTarget(mlir::ModuleOp module, const Target &target);

int64_t deviceOf(mlir::Operation *op);
int64_t deviceOf(mlir::Value value);

} // namespace npu
