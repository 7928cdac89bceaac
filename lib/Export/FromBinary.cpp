// From a Binary to the isa dialect.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Export/Binary.h"

#include "mlir/IR/Builders.h"

#include <map>

using namespace mlir;
using namespace npu;

namespace {
class Disassembler {
public:
  Disassembler(const Program &program, Isa::ProgramOp result)
      : program(program), location(result.getLoc()),
        builder(OpBuilder::atBlockEnd(result.getBody())) {}

  void run() {
    for (const Segment &segment : program.constants)
      Isa::DataOp::create(builder, location,
                          wholeOf(Memory::Dram, segment.device),
                          segment.address, segment.bytes());
    for (const LastingRegion &region : program.lasting)
      Isa::LastingOp::create(builder, location,
                             wholeOf(Memory::Dram, region.device),
                             region.address, region.bytes, region.name);
    for (const Binding &input : program.inputs)
      addPort<Isa::HostWriteOp>(input);
    for (const Instruction &instruction : program.instructions)
      addInstruction(instruction);
    for (const Binding &output : program.outputs)
      addPort<Isa::HostReadOp>(output);
    for (const Check &check : program.checks)
      Isa::HostCheckOp::create(builder, location,
                               wholeOf(Memory::Dram, check.device),
                               check.address, check.message);
  }

private:
  Value wholeOf(Memory memory, int64_t device) {
    Value &buffer = buffers[{memory, device}];
    if (!buffer)
      buffer = Isa::BufferOp::create(builder, location, memory,
                                     sizeOf(memory, program.target), device, 0);
    return buffer;
  }

  template <typename Op>
  void addPort(const Binding &binding) {
    int64_t runs = elementCount(binding.port.shape) / binding.runLength;
    Op::create(builder, location, wholeOf(Memory::Dram, binding.device),
               binding.address,
               PortAttr::get(builder.getContext(), binding.port),
               tensorType(builder.getContext(), {runs, binding.runLength},
                          binding.format));
  }

  void addInstruction(Instruction instruction) {
    const auto *send = std::get_if<Send>(&instruction.body);
    SmallVector<Value, 4> operands;
    for (const Operand *operand : Isa::operandsInMemory(instruction))
      operands.push_back(wholeOf(
          operand->memory,
          send && operand == &send->remote ? send->peer : instruction.device));
    Isa::createInstruction(builder, location, instruction, operands);
  }

  const Program &program;
  Location location;
  OpBuilder builder;
  std::map<std::pair<Memory, int64_t>, Value> buffers;
};
} // namespace

static OwningOpRef<ModuleOp> importProgram(const Program &program,
                                           MLIRContext *context) {
  OpBuilder builder(context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  setTarget(*module, program.target);
  if (program.timingOnly)
    module.get()->setAttr(timingOnlyAttrName, builder.getUnitAttr());
  if (program.entry != EntryPoint())
    module.get()->setAttr(entryAttrName,
                          EntryAttr::get(context, program.entry));
  setFrozenInputs(*module, program.frozen);
  setTolerances(*module, program.tolerances);

  builder.setInsertionPointToStart(module->getBody());
  auto result = Isa::ProgramOp::create(builder, module->getLoc());
  result.setLayerList(program.layers);
  Disassembler(program, result).run();
  return module;
}

OwningOpRef<ModuleOp> npu::importBinary(ArrayRef<Program> binary,
                                        MLIRContext *context) {
  context->loadDialect<Isa::IsaDialect>();
  if (binary.size() == 1)
    return importProgram(binary[0], context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  for (const Program &program : binary)
    module->push_back(importProgram(program, context).release());
  return module;
}
