// Hands each kind of instruction to the file that prepares it.
#include "Fast.h"

#include "../Step/Step.h"

using namespace npu;
using namespace npu::fast;

Format Site::formatOf(const Operand &operand) const {
  OperandFormat own = operand.format;
  if (!own.isPower())
    return own.resolve({});
  int64_t address = std::exchange(own.table, 0) * tableRegisterBytes;
  return own.resolve({parameterAt(Memory::Table, address),
                      static_cast<size_t>(own.terms << own.codeBits)});
}

std::unique_ptr<Task> fast::prepare(const Site &site,
                                    const InstructionBody &body) {
  return std::visit(
      [&]<typename Body>(const Body &own) -> std::unique_ptr<Task> {
        // Indexed rows and messages are copies of whole runs already.
        if constexpr (std::derived_from<Body, IndexedRows> ||
                      llvm::is_one_of<Body, Send, Receive>::value)
          return nullptr;
        else
          return prepare(site, own);
      },
      body);
}

void fast::execute(const Device &device, const InstructionBody &body,
                   Scratch &scratch, llvm::ArrayRef<SumBlock *> sums) {
  auto inMemory = [&](Memory memory, int64_t address) -> const uint8_t * {
    return device.memories.at(device.index, memory, address);
  };
  if (std::unique_ptr<Task> task =
          prepare({device.memories.getMap(), device.index, device.simd, scratch,
                   inMemory, sums},
                  body))
    task->run(device, scratch);
  else if (const auto *reduce = std::get_if<Reduce>(&body))
    step::run(device, *reduce, step::Reduction::BySegment);
  else
    step::execute(device, body);
}
