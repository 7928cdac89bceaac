// Prints the files that are generated from the tables of instructions and of
// flags. It serves those who change a table, and is not installed.
#include "npu/Driver/Pipeline.h"
#include "npu/Report/Manual.h"
#include "npu/Support/Output.h"
#include "npu/Support/Tool.h"

#include "llvm/ADT/StringSwitch.h"

int main(int argc, char **argv) {
  auto write = llvm::StringSwitch<void (*)(llvm::raw_ostream &)>(
                   argc == 2 ? argv[1] : "")
                   .Case("manual", npu::writeInstructionManual)
                   .Case("header", npu::writeEncodingHeader)
                   .Case("python", npu::writePythonOptions)
                   .Default(nullptr);
  if (!write)
    return npu::exitStatus(
        npu::makeError("usage: npu-describe manual|header|python"));
  return npu::exitStatus(npu::writeFile("-", write));
}
