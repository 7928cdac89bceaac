// The module that a front end builds: one function, and its ports.
#pragma once

#include "Builder/GraphBuilder.h"
#include "npu/Machine/RandomInput.h"

#include "llvm/ADT/StringSet.h"

namespace npu::frontend {

/// Refuses a type that the named input or output cannot have.
HostType hostTypeOf(Scalar type, StringRef port);

class ModelBuilder {
public:
  explicit ModelBuilder(mlir::MLIRContext *context);

  GraphBuilder &graph() { return body; }
  Expr addInput(StringRef name, Scalar type, ArrayRef<int64_t> shape);
  /// A further input of floats, which the host draws at random.
  Expr addRandomInput(Distribution distribution, StringRef layer,
                      ArrayRef<int64_t> shape);
  /// The host undoes a transpose that is still pending (I6).
  void addOutput(StringRef name, const Expr &tensor);
  /// The inputs that a value is computed from.
  std::vector<Port> inputsOf(mlir::Value value);

  mlir::OwningOpRef<mlir::ModuleOp> finish();

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  GraphBuilder body;
  std::vector<Port> inputs, outputs;
  llvm::StringSet<> randomNames;
  SmallVector<mlir::Value> results;
};

} // namespace npu::frontend
