// From the isa dialect to a Program.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Export/Binary.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace npu;

static void exportHostView(Isa::ProgramOp source, Program &program) {
  for (Operation &op : *source.getBody())
    TypeSwitch<Operation *>(&op)
        .Case([&](Isa::HostWriteOp input) {
          program.inputs.push_back(input.getBinding());
        })
        .Case([&](Isa::HostReadOp output) {
          program.outputs.push_back(output.getBinding());
        })
        .Case([&](Isa::HostCheckOp check) {
          program.checks.push_back(check.getCheck());
        })
        .Case([&](Isa::DataOp data) {
          auto buffer = data.getBuffer().getDefiningOp<Isa::BufferOp>();
          program.constants.push_back(
              {static_cast<int64_t>(buffer.getDevice()),
               buffer.getStart() + static_cast<int64_t>(data.getOffset()),
               data.getBytes()});
        });
}

FailureOr<Program> npu::exportProgram(ModuleOp module) {
  Program program;
  auto fill = [&](Isa::ProgramOp source,
                  const Target &target) -> LogicalResult {
    FailureOr<Isa::Listing> listing = Isa::getListing(source, target);
    if (failed(listing))
      return failure();
    program.target = target;
    program.instructions = std::move(listing->instructions);
    program.frozen = getFrozenInputs(module);
    program.tolerances = getTolerances(module);
    program.timingOnly = module->hasAttr(timingOnlyAttrName);
    exportHostView(source, program);
    if (ArrayAttr layers = source.getLayersAttr())
      for (auto layer : layers.getAsRange<Isa::LayerAttr>())
        program.layers.push_back(layer.getLayer());
    if (llvm::Error error = verify(program))
      return source.emitError(toString(std::move(error)));
    return success();
  };
  if (failed(Isa::withProgram(module, fill)))
    return failure();
  return program;
}
