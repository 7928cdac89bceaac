#include "npu/Emulator/Session.h"

#include "Fast/Weights.h"
#include "npu/Support/Error.h"

using namespace npu;
using llvm::Expected;

Session::Session(llvm::ArrayRef<Program> binary, const EmulatorOptions &options)
    : binary(binary), dispatcher(binary), options(options),
      lasting(makeLastingBytes(binary[0])), counts(binary.size()),
      emulators(binary.size()) {
  this->options.weights =
      std::make_shared<fast::WeightCache>(options.weightBudget);
}

void Session::reset() {
  for (std::vector<uint8_t> &bytes : lasting)
    llvm::fill(bytes, 0);
  tokens = 0;
  isSpoiled = false;
}

Expected<Emulator &> Session::emulatorOf(size_t entry) {
  std::scoped_lock lock(mutex);
  std::optional<Emulator> &emulator = emulators[entry];
  if (!emulator)
    if (llvm::Error error = Emulator::create(binary[entry], options, lasting)
                                .moveInto(emulator))
      return error;
  return *emulator;
}

Expected<Inference> Session::run(std::vector<HostArray> inputs, Watch &watch) {
  if (isSpoiled)
    return makeError("an earlier run failed and left the state void; reset it");
  auto calls = dispatcher.split(std::move(inputs), tokens);
  if (!calls)
    return calls.takeError();
  isSpoiled = hasState();
  Inference last;
  std::vector<std::vector<HostArray>> pieces;
  for (const auto &[entry, piece] : *calls) {
    Expected<Emulator &> emulator = emulatorOf(entry);
    if (!emulator)
      return emulator.takeError();
    if (llvm::Error error = emulator->run(piece).moveInto(last))
      return error;
    last.entry = entry;
    if (llvm::Error error = watch.add(last))
      return error;
    tokens += dispatcher.tokensOf(entry);
    ++counts[entry];
    pieces.push_back(std::move(last.outputs));
  }
  isSpoiled = false;
  last.outputs = dispatcher.join(std::move(pieces));
  return last;
}
