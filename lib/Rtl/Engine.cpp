#include "npu/Rtl/Engine.h"

using namespace npu;
using llvm::Error;

Error rtl::Engine::attachTo(EmulatorOptions &options) {
  for (const Program &program : binary)
    if (Error error = checkProgram(program))
      return error;
  if (Error error =
          Simulator::load(sourcesOf(binary[0].target), !waveform.empty())
              .moveInto(simulator))
    return error;
  options.cosimulate = std::bind_front(&Engine::run, this);
  return Error::success();
}

Error rtl::Engine::run(const Program &program, Emulate emulate) {
  std::unique_lock lock(mutex);
  RunOptions options = {std::exchange(waveform, {})};
  lock.unlock();
  llvm::Expected<Measurement> measurement =
      simulator->run(program, emulate, options);
  if (!measurement)
    return measurement.takeError();
  lock.lock();
  measured[&program - binary.data()] = measurement->cycles;
  return Error::success();
}
