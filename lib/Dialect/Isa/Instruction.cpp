// Between the machine's instructions and the operators that hold them.
#include "Describe.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Model.h"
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

// In the generic form an instruction is its binary word and its layer.

Attribute Isa::convertToAttribute(MLIRContext *context,
                                  const Instruction &instruction) {
  std::vector<uint8_t> word;
  encode(instruction, word);
  SmallVector<int64_t> numbers = {instruction.layer};
  llvm::append_range(numbers, word);
  return DenseI64ArrayAttr::get(context, numbers);
}

LogicalResult
Isa::convertFromAttribute(Instruction &instruction, Attribute attribute,
                          function_ref<InFlightDiagnostic()> emitError) {
  auto numbers = dyn_cast<DenseI64ArrayAttr>(attribute);
  if (!numbers || numbers.empty())
    return emitError() << "expected a layer and an instruction's bytes";
  auto bytes = llvm::to_vector_of<uint8_t>(numbers.asArrayRef().drop_front());
  ArrayRef<uint8_t> word = bytes;
  llvm::Expected<Instruction> decoded = decode(word);
  if (!decoded)
    return emitError() << toString(decoded.takeError());
  instruction = *decoded;
  instruction.layer = numbers[0];
  return success();
}

llvm::hash_code Isa::hashOf(const Instruction &instruction) {
  return llvm::hash_combine(instruction.body.index(), instruction.layer);
}

template <typename... Ops>
static Operation *createOneOf(OpBuilder &builder, Location location,
                              const Instruction &instruction,
                              ValueRange buffers) {
  Operation *op = nullptr;
  ((std::holds_alternative<typename Ops::Body>(instruction.body)
        ? op = Ops::create(builder, location, buffers, instruction)
        : nullptr),
   ...);
  return op;
}

Operation *Isa::createInstruction(OpBuilder &builder, Location location,
                                  const Instruction &instruction,
                                  ValueRange buffers) {
  return createOneOf<LoadOp, StoreOp, MatrixOp, OutputOp, VectorOp, PoolOp,
                     ReduceOp, GatherOp, SendOp, ReceiveOp>(
      builder, location, instruction, buffers);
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
  return success();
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
  FailureOr<ProgramOp> program = getProgram(module);
  if (failed(program))
    return failure();
  FailureOr<Target> target = getTarget(module);
  return failed(target) ? failure() : action(*program, *target);
}

/// Allocation knows only of buffers, so an operand must stay inside its own.
static LogicalResult verifyBounds(Operation *op, const Instruction &resolved) {
  for (const Access &access : accessesOf(resolved.body)) {
    auto holds = [&](Value value) {
      auto buffer = value.getDefiningOp<BufferOp>();
      return buffer.getMemory() == access.memory &&
             buffer.getStart() <= access.begin &&
             access.end <= buffer.getStart() + buffer.getLength();
    };
    if (access.memory != Memory::Table &&
        llvm::none_of(op->getOperands(), holds))
      return op->emitOpError()
             << "touches " << access.begin << " to " << access.end << " of "
             << nameOf(access.memory) << ", which is outside its buffer";
  }
  return success();
}

FailureOr<Listing> Isa::getListing(ProgramOp program, const Target &target) {
  for (BufferOp buffer : program.getOps<BufferOp>())
    if (!buffer.getAddress())
      return buffer.emitOpError("has no address; run --npu-allocate first");

  Listing listing;
  for (auto op : program.getOps<InstructionOpInterface>()) {
    Instruction instruction = op.getInstruction();
    for (auto [operand, buffer] :
         llvm::zip(operandsInMemory(instruction), op->getOperands()))
      operand->address += buffer.getDefiningOp<BufferOp>().getStart();
    if (llvm::Error error = verify(instruction, target))
      return op.emitError(toString(std::move(error)));
    if (failed(verifyBounds(op, instruction)))
      return failure();
    listing.instructions.push_back(instruction);
    listing.ops.push_back(op);
  }
  return listing;
}
