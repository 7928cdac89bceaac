#include "npu/Rtl/Sources.h"

#include "npu/Support/Error.h"
#include "npu/Support/Output.h"

#include "llvm/Support/Path.h"

using namespace npu;
using namespace npu::rtl;

std::vector<SourceFile> rtl::sourcesOf(const Target &target) {
  std::vector<SourceFile> files = {
#include "RtlFiles.inc"
      {"npu_pkg.sv", ""}};
  llvm::raw_string_ostream out(files.back().text);
  writePackage(target, out);
  return files;
}

llvm::Error rtl::writeSources(llvm::ArrayRef<SourceFile> files,
                              llvm::StringRef folder) {
  for (const SourceFile &file : files) {
    std::string path = (folder + "/" + file.path).str();
    llvm::StringRef parent = llvm::sys::path::parent_path(path);
    if (std::error_code code = llvm::sys::fs::create_directories(parent))
      return makeError("{0}: {1}", parent, code.message());
    if (llvm::Error error =
            writeFile(path, [&](llvm::raw_ostream &out) { out << file.text; }))
      return error;
  }
  return llvm::Error::success();
}
