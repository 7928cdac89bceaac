// Golden vectors: one inference as `$readmemh` files, for an RTL test bench.
#include "npu/Run/Golden.h"

#include "npu/Machine/Box.h"
#include "npu/Machine/Dependencies.h"
#include "npu/Machine/Encoding.h"
#include "npu/Support/DraftFolder.h"
#include "npu/Support/Error.h"
#include "npu/Support/Progress.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"

using namespace npu;
using llvm::formatv;
using llvm::raw_ostream;

/// Calls `visit(begin, end)` for each contiguous run, in the box's order. An
/// operand's interval only bounds those.
static void forEachRun(const Box &box,
                       llvm::function_ref<void(int64_t, int64_t)> visit) {
  auto [extents, steps] = std::pair(box.extents, box.steps);
  if (box.elements() == 0)
    return;
  int64_t length = 1;
  if (steps[3] == box.elementBits())
    std::swap(length, extents[3]);
  int64_t bytes = box.format.bytesFor(length);
  int64_t begin = box.address, end = begin;
  for (int64_t run = 0; run < box.elements() / length; ++run) {
    int64_t address = box.address, rest = run;
    for (size_t axis = 4; axis-- > 0; rest /= extents[axis])
      address += rest % extents[axis] * steps[axis] / 8;
    if (address != end)
      visit(std::exchange(begin, address), end);
    end = address + bytes;
  }
  visit(begin, end);
}

static void writeBytes(raw_ostream &out, int64_t address,
                       llvm::ArrayRef<uint8_t> bytes) {
  out << formatv("@{0:x-}\n", address);
  for (auto [index, byte] : llvm::enumerate(bytes))
    out << llvm::hexdigit(byte >> 4, true) << llvm::hexdigit(byte & 15, true)
        << (index % 16 == 15 || index + 1 == bytes.size() ? '\n' : ' ');
}

/// A word for each accumulator, and a line for each row.
static void writeRows(raw_ostream &out, int64_t firstRow,
                      llvm::ArrayRef<uint8_t> bytes, const Target &target) {
  out << formatv("@{0:x-}\n", firstRow * target.lanes);
  auto mask = llvm::maskTrailingOnes<uint64_t>(target.accumulatorBits);
  for (int64_t index = 0; index < std::ssize(bytes) / 8; ++index)
    out << llvm::format_hex_no_prefix(
               llvm::support::endian::read64le(&bytes[8 * index]) & mask,
               (target.accumulatorBits + 3) / 4)
        << ((index + 1) % target.lanes == 0 ? '\n' : ' ');
}

/// For each DRAM, all that the program or the host touches.
static std::vector<llvm::AddressRanges> usedDram(const Program &program) {
  std::vector<llvm::AddressRanges> used(
      program.target.dramOf(program.target.devices - 1) + 1);
  auto use = [&](int64_t device, uint64_t begin, uint64_t bytes) {
    used[program.target.dramOf(device)].insert({begin, begin + bytes});
  };
  for (const Segment &segment : program.constants)
    use(segment.device, segment.address, segment.bytes().size());
  for (const LastingRegion &region : program.lasting)
    use(region.device, region.address, region.bytes);
  for (const Binding &binding :
       llvm::concat<const Binding>(program.inputs, program.outputs))
    use(binding.device, binding.address, binding.bytes());
  for (const Check &check : program.checks)
    use(check.device, check.address, Check::bytes);
  for (const Instruction &instruction : program.instructions)
    for (const Access &access : accessesOf(instruction.body))
      if (access.memory == Memory::Dram)
        use(instruction.device, access.begin, access.end - access.begin);
  return used;
}

namespace {

/// Writes no more files once one has failed.
class GoldenWriter {
public:
  GoldenWriter(const Program &program, DraftFolder &folder)
      : program(program), folder(folder) {}

  void writeStreams();
  void writeDram(const MemoryView &memory, llvm::StringRef when);
  void writeResults(size_t index, const MemoryView &memory);
  llvm::Error takeError() { return std::move(error); }

private:
  void write(const std::string &name,
             llvm::function_ref<void(raw_ostream &)> contents) {
    if (!error)
      error = folder.write(name + ".hex", contents);
  }

  const Program &program;
  DraftFolder &folder;
  llvm::Error error = llvm::Error::success();
};

} // namespace

void GoldenWriter::writeStreams() {
  const Target &target = program.target;
  std::vector<std::vector<uint8_t>> streams(
      target.streamOf(target.devices - 1) + 1);
  for (const Instruction &instruction : program.instructions)
    encode(instruction, streams[target.streamOf(instruction.device)]);
  for (auto [index, words] : llvm::enumerate(streams))
    write(formatv("words{0}", index),
          [&](raw_ostream &out) { writeBytes(out, 0, words); });
}

void GoldenWriter::writeDram(const MemoryView &memory, llvm::StringRef when) {
  for (auto [device, ranges] : llvm::enumerate(usedDram(program)))
    write(formatv("dram{0}_{1}", device, when), [&](raw_ostream &out) {
      for (const llvm::AddressRange &range : ranges)
        writeBytes(
            out, range.start(),
            memory.read(device, Memory::Dram, range.start(), range.end()));
    });
}

void GoldenWriter::writeResults(size_t index, const MemoryView &memory) {
  const Instruction &instruction = program.instructions[index];
  Box box = boxesOf(instruction.body).back();
  write(formatv("results/{0}", index), [&](raw_ostream &out) {
    out << formatv("// {0} on device {1}, of layer \"",
                   mnemonicOf(instruction.body), instruction.device);
    out.write_escaped(program.layerNameOf(instruction)) << "\"\n";
    if (!box.writes)
      return;
    out << "// memory: " << nameOf(box.memory) << "\n";
    forEachRun(box, [&](int64_t begin, int64_t end) {
      std::vector bytes =
          memory.read(instruction.device, box.memory, begin, end);
      if (box.memory == Memory::Accumulator)
        writeRows(out, begin, bytes, program.target);
      else
        writeBytes(out, begin, bytes);
    });
  });
}

llvm::Error npu::writeGoldenVectors(const Program &program, Emulator &emulator,
                                    llvm::ArrayRef<HostArray> inputs,
                                    llvm::StringRef folder) {
  auto draft = DraftFolder::create(folder);
  if (!draft)
    return draft.takeError();
  GoldenWriter writer(program, **draft);
  writer.writeStreams();

  Progress progress("golden vectors", program.instructions.size());
  size_t left = program.instructions.size();
  Observer observer = {[&](const MemoryView &memory) {
                         writer.writeDram(memory, "before");
                         if (left == 0)
                           writer.writeDram(memory, "after");
                       },
                       [&](size_t index, const MemoryView &memory) {
                         writer.writeResults(index, memory);
                         progress.advance();
                         if (--left == 0)
                           writer.writeDram(memory, "after");
                       }};
  llvm::Error error = emulator.run(inputs, observer).takeError();
  error = llvm::joinErrors(std::move(error), writer.takeError());
  if (error)
    return error;
  // An earlier program's files would pass for this one's.
  llvm::Regex golden(
      "^(words[0-9]+|dram[0-9]+_(before|after)|results/[0-9]+)\\.hex$");
  return (*draft)->keep(
      [&](llvm::StringRef name) { return golden.match(name); });
}
