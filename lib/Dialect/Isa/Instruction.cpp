// Between the machine's instructions and the operators that hold them.
#include "Describe.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Box.h"
#include "npu/Machine/Dependencies.h"
#include "npu/Machine/Encoding.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;
using namespace npu::Isa;

SmallVector<Operand *, 4> Isa::operandsInMemory(Instruction &instruction) {
  SmallVector<Operand *, 4> operands;
  describe(instruction, ignore, [&](StringRef, Operand &operand, auto) {
    if (operand.isInMemory())
      operands.push_back(&operand);
  });
  return operands;
}

llvm::hash_code Isa::hashOf(const Instruction &instruction) {
  return llvm::hash_combine(instruction.body.index(), instruction.layer);
}

template <typename Op>
concept InstructionOp = requires { typename Op::Body; };

template <typename... Ops>
static Operation *createOneOf(OpBuilder &builder, Location location,
                              const Instruction &instruction,
                              ValueRange buffers) {
  static_assert((InstructionOp<Ops> + ...) == opcodeCount,
                "each instruction needs an operator in dialects/IsaOps.td");
  Operation *op = nullptr;
  auto createIfHeld = [&]<typename Op>() {
    if constexpr (InstructionOp<Op>)
      if (std::holds_alternative<typename Op::Body>(instruction.body))
        op = Op::create(builder, location, buffers, instruction);
  };
  (createIfHeld.template operator()<Ops>(), ...);
  return op;
}

Operation *Isa::createInstruction(OpBuilder &builder, Location location,
                                  const Instruction &instruction,
                                  ValueRange buffers) {
  return createOneOf<
#define GET_OP_LIST
#include "npu/Dialect/Isa/Isa-op.cpp.inc"
      >(builder, location, instruction, buffers);
}

/// The shapes of an operator's operands, in order. One that lies on another
/// device has none, and comes after all that do.
static SmallVector<Box, 4> boxesInMemory(const InstructionBody &body) {
  SmallVector<Box, 4> boxes = boxesOf(body);
  llvm::erase_if(boxes, [](const Box &box) { return !box.isInMemory(); });
  return boxes;
}

LogicalResult Isa::verifyInstruction(Operation *op) {
  Instruction instruction = cast<InstructionOpInterface>(op).getInstruction();
  StringRef mnemonic = mnemonicOf(instruction.body);
  if (mnemonic != op->getName().stripDialect())
    return op->emitOpError() << "holds the fields of " << mnemonic;
  if (llvm::Error error = checkFieldWidths(instruction))
    return op->emitOpError(toString(std::move(error)));
  SmallVector<Operand *, 4> operands = operandsInMemory(instruction);
  if (operands.size() != op->getNumOperands())
    return op->emitOpError() << "expected " << operands.size()
                             << " buffers, got " << op->getNumOperands();
  for (auto [operand, value] : llvm::zip(operands, op->getOperands())) {
    auto buffer = value.getDefiningOp<BufferOp>();
    if (!buffer || buffer.getMemory() != operand->memory)
      return op->emitOpError()
             << "expected a buffer in " << nameOf(operand->memory);
  }
  // Allocation knows only of buffers, so an operand must stay inside its own.
  // Tables are exempt, since formats name them by register and not by buffer.
  for (auto [box, value] :
       llvm::zip(boxesInMemory(instruction.body), op->getOperands())) {
    int64_t size = value.getDefiningOp<BufferOp>().getLength();
    int64_t end = box.address + box.span();
    if (end > std::max(size, box.address) && box.memory != Memory::Table)
      return op->emitOpError()
             << "`" << box.name << "` reaches from " << box.address << " to "
             << end << " in a buffer of " << size;
  }
  return success();
}

static SideEffects::Resource *resourceOf(Memory memory) {
  switch (memory) {
  case Memory::Dram:
    return MemoryResource<Memory::Dram>::get();
  case Memory::Neuron:
    return MemoryResource<Memory::Neuron>::get();
  case Memory::Weight:
    return MemoryResource<Memory::Weight>::get();
  case Memory::Accumulator:
    return MemoryResource<Memory::Accumulator>::get();
  case Memory::Table:
    return MemoryResource<Memory::Table>::get();
  case Memory::None:
  case Memory::Immediate:
    break;
  }
  llvm_unreachable("a buffer's type names a memory");
}

void Isa::getInstructionEffects(Operation *op, Effects &effects) {
  const auto &body = cast<InstructionOpInterface>(op).getInstruction().body;
  MemoryEffects::Effect *read = MemoryEffects::Read::get(),
                        *write = MemoryEffects::Write::get();
  SmallVector<Box, 4> boxes = boxesInMemory(body);
  const auto *matrix = std::get_if<Matrix>(&body);
  for (auto [index, use] : llvm::enumerate(op->getOpOperands())) {
    SideEffects::Resource *memory =
        resourceOf(cast<BufferType>(use.get().getType()).getMemory());
    bool writes = index >= boxes.size() || boxes[index].writes;
    if (!writes || (matrix && matrix->accumulate))
      effects.emplace_back(read, &use, memory);
    if (writes)
      effects.emplace_back(write, &use, memory);
  }
  if (llvm::any_of(accessesOf(body), [](const Access &access) {
        return access.memory == Memory::Table && !access.writes;
      }))
    effects.emplace_back(read, resourceOf(Memory::Table));
  // Messages keep their order (I5).
  if (isa<SendOp, ReceiveOp>(op))
    effects.emplace_back(write, OutsideResource::get());
}

FailureOr<ProgramOp> Isa::getProgram(ModuleOp module) {
  auto programs = module.getOps<ProgramOp>();
  if (!llvm::hasSingleElement(programs))
    return module.emitError()
           << "expected one isa.program, as --npu-tile makes, got "
           << llvm::range_size(programs);
  return *programs.begin();
}

LogicalResult Isa::withProgram(
    ModuleOp module,
    function_ref<LogicalResult(ProgramOp, const Target &)> action) {
  for (ModuleOp entry : entriesOf(module)) {
    FailureOr<ProgramOp> program = getProgram(entry);
    if (failed(program))
      return failure();
    FailureOr<Target> target = getTarget(entry);
    if (failed(target) || failed(action(*program, *target)))
      return failure();
  }
  return success();
}

BufferOp Isa::findVirtualBuffer(ProgramOp program) {
  for (BufferOp buffer : program.getOps<BufferOp>())
    if (!buffer.getAddress())
      return buffer;
  return nullptr;
}

FailureOr<Listing> Isa::getListing(ProgramOp program, const Target &target) {
  if (BufferOp buffer = findVirtualBuffer(program))
    return buffer.emitOpError("has no address; run --npu-allocate first");

  Listing listing;
  auto ops = program.getOps<InstructionOpInterface>();
  // Instructions are large, and a program can have millions.
  listing.instructions.reserve(llvm::range_size(ops));
  for (auto op : ops) {
    Instruction instruction = op.getInstruction();
    for (auto [operand, buffer] :
         llvm::zip(operandsInMemory(instruction), op->getOperands()))
      operand->address += buffer.getDefiningOp<BufferOp>().getStart();
    if (llvm::Error error = verify(instruction, target))
      return op.emitError(toString(std::move(error)));
    listing.instructions.push_back(instruction);
    listing.ops.push_back(op);
  }
  return listing;
}
