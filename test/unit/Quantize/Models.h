// Parses the small models of the quantizer's unit tests.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#include "mlir/Parser/Parser.h"

namespace npu::test {

struct ParsedModel {
  explicit ParsedModel(llvm::StringRef source) {
    context.loadDialect<NpuDialect, mlir::func::FuncDialect>();
    module = mlir::parseSourceString<mlir::ModuleOp>(source, &context);
    model = *getModel(*module);
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp model;
};

} // namespace npu::test
