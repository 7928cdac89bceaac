// Writes what is generated from the table of instructions, the flags or a
// target.
#include "npu/Driver/Pipeline.h"
#include "npu/Report/Manual.h"
#include "npu/Rtl/Sources.h"
#include "npu/Support/Output.h"
#include "npu/Support/Tool.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace npu;

namespace {

constexpr const char *overview =
    R"(Writes what is generated from a target and the table of instructions.

  rtl      a folder of SystemVerilog for the target, with a file list
  package  only its package of sizes, opcodes and fields
  manual   the encodings, in Markdown
  header   the encodings, for C
  python   the compiler's flags, for the Python package

EXAMPLE:
  npu-describe rtl --target micro --set cell=int8 -o my-core
)";

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> what{cl::Positional, cl::Required, cl::cat(category),
                            cl::desc("WHAT")};
  cl::opt<std::string> target{
      "target", cl::cat(category), cl::value_desc("NAME"),
      cl::desc("micro, edge (default), server or a YAML file")};
  cl::list<std::string> keys{"set", cl::cat(category),
                             cl::value_desc("KEY=VALUE"),
                             cl::desc("Change one key of the target")};
  cl::opt<std::string> output{
      "o", cl::cat(category), cl::value_desc("PATH"), cl::init("-"),
      cl::desc("The file, or for `rtl` the folder (default: standard output)")};
};

Error describeTarget(const Flags &flags) {
  TargetChoice choice;
  choice.name = flags.target;
  llvm::append_range(choice.keys, flags.keys);
  Expected<Target> target = choice.applyTo(Target());
  if (!target)
    return target.takeError();
  if (Error error = rtl::checkTarget(*target))
    return error;
  if (flags.what == "package")
    return writeFile(flags.output, [&](raw_ostream &out) {
      rtl::writePackage(*target, out);
    });
  // Its files may have been edited, as the SRAM is meant to be.
  std::error_code code;
  if (flags.output == "-" || sys::fs::directory_iterator(flags.output, code) !=
                                 sys::fs::directory_iterator())
    return makeError("`rtl` needs a new or empty folder; name one with -o");
  return rtl::writeSources(rtl::sourcesOf(*target), flags.output);
}

Error run(const Flags &flags) {
  if (flags.what == "rtl" || flags.what == "package")
    return describeTarget(flags);
  auto write = StringSwitch<void (*)(raw_ostream &)>(flags.what)
                   .Case("manual", writeInstructionManual)
                   .Case("header", writeEncodingHeader)
                   .Case("python", writePythonOptions)
                   .Default(nullptr);
  if (!write)
    return makeError(
        "expected rtl, package, manual, header or python, got '{0}'",
        flags.what.getValue());
  return writeFile(flags.output, write);
}

} // namespace

int main(int argc, char **argv) {
  Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  Error error = parseCommandLine(argc, argv, overview);
  return exitStatus(error ? std::move(error) : run(flags));
}
