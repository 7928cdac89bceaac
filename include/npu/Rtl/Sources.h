// The SystemVerilog of a target: the files of rtl/, which the tools carry with
// them, and the package that is generated for it.
#pragma once

#include "npu/Machine/Target.h"

#include "llvm/Support/raw_ostream.h"

namespace npu::rtl {

struct SourceFile {
  /// Within the folder.
  std::string path;
  std::string text;
};

/// Says which of its keys the RTL cannot be built with, if any.
llvm::Error checkTarget(const Target &target);

/// `npu_pkg`: the sizes, the opcodes and the fields.
void writePackage(const Target &target, llvm::raw_ostream &out);

/// The core with its file list, and in `sim/` what runs it under Verilator.
std::vector<SourceFile> sourcesOf(const Target &target);

/// Makes the folder if it must.
llvm::Error writeSources(llvm::ArrayRef<SourceFile> files,
                         llvm::StringRef folder);

} // namespace npu::rtl
