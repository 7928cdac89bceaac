// Prints the files that are generated from the instruction table. It serves
// those who change that table, and is not installed.
#include "npu/Report/Manual.h"
#include "npu/Support/Output.h"
#include "npu/Support/Tool.h"

int main(int argc, char **argv) {
  llvm::StringRef what = argc == 2 ? argv[1] : "";
  if (what != "manual" && what != "header")
    return npu::exitStatus(npu::makeError("usage: npu-describe manual|header"));
  return npu::exitStatus(npu::writeFile("-", what == "manual"
                                                 ? npu::writeInstructionManual
                                                 : npu::writeEncodingHeader));
}
