// What a module says about the model as a whole.
#pragma once

#include "npu/Dialect/Npu/Layer.h"
#include "npu/Dialect/Npu/Npu.h"

namespace npu {

// dialects/NpuBase.td says where each of these may be, and what it holds.
inline constexpr llvm::StringLiteral targetAttrName = "npu.target";
inline constexpr llvm::StringLiteral frozenAttrName = "npu.frozen";
inline constexpr llvm::StringLiteral timingOnlyAttrName = "npu.timing_only";
inline constexpr llvm::StringLiteral tolerancesAttrName = "npu.tolerances";
inline constexpr llvm::StringLiteral float64AttrName = "npu.float64";
inline constexpr llvm::StringLiteral portAttrName = "npu.port";
inline constexpr llvm::StringLiteral stateAttrName = "npu.state";
inline constexpr llvm::StringLiteral entryAttrName = "npu.entry";
inline constexpr llvm::StringLiteral entriesAttrName = "npu.entries";
inline constexpr llvm::StringLiteral variantsAttrName = "npu.variants";
inline constexpr llvm::StringLiteral checkAttrName = "npu.check";
inline constexpr llvm::StringLiteral deviceAttrName = "npu.device";
inline constexpr llvm::StringLiteral placementAttrName = "npu.placement";

/// The trait of npu.group and isa.program.
template <typename Op>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): as MLIR's own are.
class Planned : public mlir::OpTrait::TraitBase<Op, Planned> {};

/// Whether `--npu-plan` has run: the module holds groups, or a program.
bool isPlanned(mlir::ModuleOp module);

/// The module of each entry point: those that it holds, or else itself.
llvm::SmallVector<mlir::ModuleOp> entriesOf(mlir::ModuleOp module);
/// Its `npu.entry`, and its `npu.entries`.
EntryPoint getEntryPoint(mlir::ModuleOp module);
std::vector<EntryPoint> getPlannedEntries(mlir::ModuleOp module);

/// The module's one function, with one block of npu operators that are not yet
/// in groups; or a diagnostic.
mlir::FailureOr<mlir::func::FuncOp> getModel(mlir::ModuleOp module);

/// Runs an action on the model and the target of each entry point, or gives a
/// diagnostic. Does nothing once the module is planned, so that a pass may run
/// on any stage.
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

/// The `npu.state` of an argument, or of a use by the function's return. Null
/// for any other value or use.
StateAttr stateOf(mlir::Value value);
StateAttr stateOf(mlir::OpOperand &use);
inline bool hasRole(StateAttr state, StateRole role) {
  return state && state.getRole() == role;
}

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
