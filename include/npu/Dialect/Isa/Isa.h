// The isa dialect. dialects/IsaOps.td says what its operators mean.
#pragma once

#include "npu/Dialect/Npu/Model.h"
#include "npu/Machine/Program.h"

namespace npu::Isa {

/// On a program: allocated, but not yet scheduled.
inline constexpr llvm::StringLiteral unscheduledAttrName = "isa.unscheduled";

/// What memory effects act on: one of the machine's memories, or what lies
/// outside a device, which is the host and the links.
template <Memory Which>
struct MemoryResource
    : mlir::SideEffects::Resource::Base<MemoryResource<Which>> {
  llvm::StringRef getName() final { return nameOf(Which); }
};
struct OutsideResource : mlir::SideEffects::Resource::Base<OutsideResource> {
  llvm::StringRef getName() final { return "outside"; }
};
using Effects = llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>;

// What the generated classes call.
mlir::Attribute convertToAttribute(mlir::MLIRContext *context,
                                   const Instruction &instruction);
mlir::LogicalResult
convertFromAttribute(Instruction &instruction, mlir::Attribute attribute,
                     llvm::function_ref<mlir::InFlightDiagnostic()> emitError);
llvm::hash_code hashOf(const Instruction &instruction);
mlir::ParseResult parseInstruction(mlir::OpAsmParser &parser,
                                   mlir::OperationState &state,
                                   Instruction &instruction);
void printInstruction(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                      const Instruction &instruction);
mlir::LogicalResult verifyInstruction(mlir::Operation *op);
void getInstructionEffects(mlir::Operation *op, Effects &effects);

} // namespace npu::Isa

#include "npu/Dialect/Isa/Isa-dialect.h.inc"
#include "npu/Dialect/Isa/Isa-op-interface.h.inc"
#define GET_ATTRDEF_CLASSES
#include "npu/Dialect/Isa/Isa-attrdef.h.inc"
#define GET_TYPEDEF_CLASSES
#include "npu/Dialect/Isa/Isa-typedef.h.inc"
#define GET_OP_CLASSES
#include "npu/Dialect/Isa/Isa-op.h.inc"

namespace npu::Isa {

/// The operands of an instruction that lie in a memory, in the table's order.
llvm::SmallVector<Operand *, 4> operandsInMemory(Instruction &instruction);

/// The operator for an instruction whose addresses are offsets in `buffers`.
mlir::Operation *createInstruction(mlir::OpBuilder &builder,
                                   mlir::Location location,
                                   const Instruction &instruction,
                                   mlir::ValueRange buffers);

/// The module's one program; or a diagnostic.
mlir::FailureOr<ProgramOp> getProgram(mlir::ModuleOp module);

/// Runs an action on the program and the target of each entry point.
mlir::LogicalResult withProgram(
    mlir::ModuleOp module,
    llvm::function_ref<mlir::LogicalResult(ProgramOp, const Target &)> action);

/// The first buffer that has no address, or null.
BufferOp findVirtualBuffer(ProgramOp program);

/// A program's instructions with their true addresses, and their operators.
struct Listing {
  std::vector<Instruction> instructions;
  std::vector<mlir::Operation *> ops;
};

/// Gives a diagnostic for a virtual buffer, and for an instruction that the
/// target cannot run.
mlir::FailureOr<Listing> getListing(ProgramOp program, const Target &target);

} // namespace npu::Isa
