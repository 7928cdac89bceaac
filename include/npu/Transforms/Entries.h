// One model at several sizes, and its state on the device (I8).
#pragma once

#include "npu/Data/Dataset.h"
#include "npu/Dialect/Npu/Model.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/Pass.h"

namespace npu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Entries.h.inc"

/// The operators by which graphs are compared: all but the constants, which
/// equal values may have merged.
std::vector<mlir::Operation *> stepsOf(mlir::ModuleOp module);

/// Null if two modules are one graph at two sizes; else the first operator of
/// `a` in which they differ by more than shapes, constants and the attributes
/// that follow from shapes.
mlir::Operation *findUnlike(mlir::ModuleOp a, mlir::ModuleOp b);

/// A graph, and its size along the one dimension in which it differs from
/// another.
struct SizedGraph {
  mlir::ModuleOp module;
  int64_t size;
};

/// The graph at a third size, where shapes and attributes go in a straight line
/// and constants are the leading corner of larger ones. It is a guess, which
/// may not even verify.
mlir::OwningOpRef<mlir::ModuleOp> extrapolate(SizedGraph a, SizedGraph b,
                                              int64_t size);

/// Records in a module how each of some graphs like it differs from it, as its
/// `npu.entries` and `npu.variants`; or gives a diagnostic.
mlir::LogicalResult recordVariants(mlir::ModuleOp module,
                                   llvm::ArrayRef<mlir::ModuleOp> graphs,
                                   llvm::ArrayRef<EntryPoint> entries);

/// A copy of such a module at one of those sizes; or null, after a diagnostic.
mlir::OwningOpRef<mlir::ModuleOp> makeEntry(mlir::ModuleOp module, size_t entry,
                                            mlir::IRMapping &copies);

/// `--npu-keep-states` for one entry point.
mlir::LogicalResult keepStates(mlir::func::FuncOp model, const Target &target);

/// The tokens that each run appends to a cache that is not kept yet; else 0.
int64_t newTokensOf(mlir::func::FuncOp model);

/// What a mask or the positions are, when a cache holds so many tokens and the
/// run appends so many.
HostArray madeInput(const Port &port, StateRole role, int64_t held,
                    int64_t tokens);

/// The same data, with samples for the inputs of a model that are states. A
/// carried state that the data lacks comes from running the model on the
/// samples in turn. A cache is empty, so that each sample is a whole sequence.
/// The model must outlive the result, but not its columns. Null if it has no
/// state.
std::unique_ptr<Dataset> withStates(const Dataset &data,
                                    mlir::func::FuncOp model);

} // namespace npu
