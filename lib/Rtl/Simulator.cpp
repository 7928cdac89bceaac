// Runs a sample on the core as a host would, and compares each instruction's
// results with the emulator's.
#include "npu/Rtl/Simulator.h"

#include "Dram.h"
#include "npu/Machine/Dependencies.h"
#include "npu/Machine/Encoding.h"
#include "npu/Machine/Timeline.h"
#include "npu/Support/Arithmetic.h"
#include "npu/Support/Error.h"

#include "llvm/Support/xxhash.h"

using namespace npu;
using namespace npu::rtl;
using llvm::Error;
using llvm::Expected;

namespace {

/// As rtl/control/npu_registers.sv has them.
enum class Register : uint8_t {
  Control = 0x00,
  ProgramBytes = 0x04,
  ProgramLow = 0x08,
  ProgramHigh = 0x0c,
  CyclesLow = 0x18,
  CyclesHigh = 0x1c
};

/// The core, its DRAM, and the host that starts it.
class Board {
public:
  Board(const Program &program, std::unique_ptr<Core> core,
        const MemoryView &start, const RunOptions &options);

  Error run();

  Measurement measurement;
  /// Of the interval that each instruction writes, when it finished.
  std::vector<uint64_t> digests;

private:
  Error tick();
  Error access(Register name, bool writes, uint32_t &value);
  uint64_t digestOf(const Access &access);

  const Program &program;
  std::unique_ptr<Core> core;
  std::vector<uint8_t> words;
  /// The program's words lie above all of its DRAM.
  const int64_t programAddress;
  Pages pages;
  Dram dram;
  Inputs inputs = {};
  Outputs outputs = {};
  int64_t cycle = 0;
};

} // namespace

static Access resultOf(const Instruction &instruction) {
  return accessesOf(instruction.body).back();
}

Board::Board(const Program &program, std::unique_ptr<Core> core,
             const MemoryView &start, const RunOptions &options)
    : digests(program.instructions.size()), program(program),
      core(std::move(core)),
      programAddress(roundUp(program.target.dramSize, Pages::pageBytes)),
      pages([&start](int64_t begin, int64_t end) {
        return start.read(0, Memory::Dram, begin, end);
      }),
      dram(program.target, pages, options.stalls) {
  measurement.finishes.assign(program.instructions.size(), -1);
  for (const Instruction &instruction : program.instructions)
    encode(instruction, words);
  for (auto [offset, byte] : llvm::enumerate(words))
    *pages.at(programAddress + static_cast<int64_t>(offset)) = byte;
}

uint64_t Board::digestOf(const Access &access) {
  if (access.memory == Memory::Dram)
    return llvm::xxh3_64bits(pages.read(access.begin, access.end));
  int64_t width =
      access.memory == Memory::Accumulator ? 8 * program.target.lanes : 1;
  const uint8_t *bytes = core->contentsOf(static_cast<int>(access.memory));
  return llvm::xxh3_64bits(
      llvm::ArrayRef(bytes + access.begin * width, bytes + access.end * width));
}

Error Board::tick() {
  dram.drive(inputs);
  core->tick(inputs, outputs);
  ++cycle;
  for (int32_t index : outputs.finished)
    if (index >= 0) {
      measurement.finishes[index] = cycle;
      digests[index] = digestOf(resultOf(program.instructions[index]));
    }
  if (Error error = dram.sample(inputs, outputs))
    return within("the RTL broke a rule of AXI", std::move(error));
  return Error::success();
}

/// An APB transfer has two cycles.
Error Board::access(Register name, bool writes, uint32_t &value) {
  inputs.psel = true;
  inputs.paddr = llvm::to_underlying(name);
  inputs.pwrite = writes;
  inputs.pwdata = value;
  for (bool isSecond : {false, true}) {
    inputs.penable = isSecond;
    if (Error error = tick())
      return error;
  }
  inputs.psel = inputs.penable = false;
  value = outputs.prdata;
  return Error::success();
}

Error Board::run() {
  inputs.reset = true;
  core->tick(inputs, outputs);
  inputs.reset = false;
  for (auto [name, value] :
       {std::pair<Register, uint32_t>(Register::ProgramBytes, words.size()),
        {Register::ProgramLow, llvm::Lo_32(programAddress)},
        {Register::ProgramHigh, llvm::Hi_32(programAddress)},
        {Register::Control, 1}})
    if (Error error = access(name, true, value))
      return error;

  // Far more than any stalls explain.
  int64_t patience =
      10'000 +
      100 * cantFail(simulate(program.instructions, program.target)).cycles;
  for (cycle = 0; !outputs.done;) {
    if (Error error = tick())
      return error;
    if (cycle > patience)
      return makeError(
          "the RTL hangs at {0}",
          describeInstruction(program, llvm::find(measurement.finishes, -1) -
                                           measurement.finishes.begin()));
  }
  for (Register name : {Register::CyclesHigh, Register::CyclesLow}) {
    uint32_t half = 0;
    if (Error error = access(name, false, half))
      return error;
    measurement.cycles = measurement.cycles << 32 | half;
  }
  return Error::success();
}

Expected<Measurement> Simulator::run(const Program &program, Emulate emulate,
                                     const RunOptions &options) const {
  std::optional<Board> board;
  std::optional<std::string> fault;
  auto runRtl = [&](const MemoryView &view) {
    const char *waveform =
        options.waveform.empty() ? nullptr : options.waveform.c_str();
    int noise =
        options.noise ? static_cast<int>(*options.noise % INT32_MAX) + 1 : 0;
    board.emplace(program,
                  std::unique_ptr<Core>(library->create(waveform, noise)), view,
                  options);
    if (Error error = board->run())
      fault = toString(std::move(error));
  };
  auto compare = [&](size_t index, const MemoryView &view) {
    Access result = resultOf(program.instructions[index]);
    if (!fault && board->digests[index] !=
                      llvm::xxh3_64bits(view.read(0, result.memory,
                                                  result.begin, result.end)))
      fault =
          llvm::formatv("the RTL departs from `step` at {0}, which finished "
                        "in cycle {1} and wrote {2} memory from {3} to {4}",
                        describeInstruction(program, index),
                        board->measurement.finishes[index],
                        nameOf(result.memory), result.begin, result.end);
  };
  emulate({runRtl, compare});
  if (fault)
    return llvm::createStringError(*fault);
  return std::move(board->measurement);
}
