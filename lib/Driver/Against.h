// `--against`: the same model under other settings.
#pragma once

#include "npu/Driver/Compiler.h"

namespace npu {

/// Calls `compileOne` with the options, and then with each of their `against`.
/// Settings that the model does not compile with are a result, and no error.
llvm::Expected<Compilation> compileAgainst(
    const CompileOptions &options,
    llvm::function_ref<llvm::Expected<Compilation>(const CompileOptions &)>
        compileOne);

} // namespace npu
