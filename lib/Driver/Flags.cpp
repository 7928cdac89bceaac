// The pipeline's flags. Those that choose formats are in the quantizer.
#include "npu/Driver/Pipeline.h"
#include "npu/Support/Tool.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace npu {

std::vector<Flag> TargetChoice::flags() {
  auto setDevices = [this](StringRef text) -> llvm::Error {
    if (text.getAsInteger(10, devices.emplace()))
      return makeError("--devices: expected a whole number, got '{0}'", text);
    return llvm::Error::success();
  };
  return {{Flag::Machine, "target", "NAME",
           "micro, edge (default), server or a YAML file", "StrPath",
           keepIn(name)},
          {Flag::Machine, "set", "KEY=VALUE", "Change one key of the target",
           "Mapping[str, int | str]", keepIn(keys), /*repeats=*/true},
          {Flag::Machine, "devices", "N", "So many devices, fully linked",
           "int", setDevices}};
}

std::vector<Flag> PipelineOptions::flags() {
  std::vector<Flag> all = target.flags();
  all.push_back({Flag::Machine, "split", "HOW",
                 "Share work for throughput (pipeline, default) or for latency",
                 R"(Literal["pipeline", "latency"])", [this](StringRef text) {
                   return parseFlag("split", text, split);
                 }});
  llvm::append_range(all, quantize.flags());
  all.push_back({Flag::Results, "dump-layer", "NAME",
                 "Make this layer's result an output too; or `all`",
                 "str | Sequence[str]", keepIn(dumpedLayers),
                 /*repeats=*/true});
  return all;
}

void writePythonOptions(llvm::raw_ostream &os) {
  os << R"("""The pipeline's flags. `npu-describe python` writes this file."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from .files import StrPath


class PipelineOptions(TypedDict, total=False):
)";
  PipelineOptions options;
  std::vector<std::string> repeated;
  for (const Flag &flag : options.flags()) {
    std::string name = llvm::join(llvm::split(flag.name, '-'), "_");
    if (!flag.pythonType.empty())
      os << "    #: " << flag.help << "\n    " << name << ": "
         << flag.pythonType << "\n";
    if (flag.repeats)
      repeated.push_back('"' + name + '"');
  }
  os << "\n\n#: Those that take several values.\nREPEATED_FLAGS = ("
     << llvm::join(repeated, ", ") << ")\n";
}

} // namespace npu
