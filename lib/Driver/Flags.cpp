// The pipeline's flags. Those that choose formats are in the quantizer.
#include "npu/Data/Options.h"
#include "npu/Driver/Pipeline.h"
#include "npu/Driver/SizeOptions.h"
#include "npu/Machine/Program.h"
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

std::vector<Flag> SizeOptions::flags() {
  auto addShape = [this](StringRef text) -> llvm::Error {
    auto [name, sizes] = text.rsplit('=');
    if (errorToBool(parseShape(sizes).moveInto(
            shapes.emplace_back(name, Shape()).second)))
      return makeError("--shape: expected NAME=1x3x224x224, not '{0}'", text);
    return llvm::Error::success();
  };
  auto addDim = [this](StringRef text) -> llvm::Error {
    auto [name, list] = text.rsplit('=');
    if (llvm::is_contained(llvm::make_first_range(dims), name))
      return makeError("--dim names '{0}' twice; give its sizes as {0}=1,32",
                       name);
    Shape &sizes = dims.emplace_back(name, Shape()).second;
    for (StringRef size : llvm::split(list, ','))
      if (size.trim().getAsInteger(10, sizes.emplace_back()) ||
          sizes.back() < 1 || sizes.back() > maxOperandElements)
        return makeError("--dim: expected NAME=1,32,128, not '{0}'", text);
    llvm::sort(sizes);
    sizes.erase(llvm::unique(sizes), sizes.end());
    return llvm::Error::success();
  };
  auto addState = [this](StringRef text) {
    return Feedback::parse(text).moveInto(states.emplace_back());
  };
  auto setContext = [this](StringRef text) -> llvm::Error {
    constexpr int64_t most = 1 << 20;
    if (text.getAsInteger(10, context.emplace()) || *context < 1 ||
        *context > most)
      return makeError("--context: expected 1 to {0} tokens, got '{1}'", most,
                       text);
    return llvm::Error::success();
  };
  return {{Flag::Data, "shape", "NAME=1x3x224x224",
           "An input's shape (default: from the model and DATA)", "", addShape,
           /*repeats=*/true},
          {Flag::Data, "dim", "NAME=1,32,128",
           "An entry point for each size of a free dimension", "", addDim,
           /*repeats=*/true},
          {Flag::Data, "state", "OUTPUT=INPUT",
           "Keep an output on the device, as an input of the next run", "",
           addState, /*repeats=*/true},
          {Flag::Data, "context", "N",
           "The tokens that a growing cache holds (default 512)", "",
           setContext}};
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
