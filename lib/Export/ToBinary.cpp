// From the isa dialect to a Binary.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Export/Binary.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace npu;

/// Those that have been read, which entry points then share.
using Segments = DenseMap<Attribute, Segment>;

static void exportHostView(Isa::ProgramOp source, Segments &known,
                           Program &program) {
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
        .Case([&](Isa::LastingOp lasting) {
          program.lasting.push_back(lasting.getLastingRegion());
        })
        .Case([&](Isa::DataOp data) {
          auto found = known.find(data.getValue());
          if (found == known.end())
            found =
                known.try_emplace(data.getValue(), 0, 0, data.getBytes()).first;
          auto buffer = data.getBuffer().getDefiningOp<Isa::BufferOp>();
          Segment &segment = program.constants.emplace_back(found->second);
          segment.device = static_cast<int64_t>(buffer.getDevice());
          segment.address =
              buffer.getStart() + static_cast<int64_t>(data.getOffset());
        });
  std::ranges::sort(program.lasting, {}, &LastingRegion::address);
  // Entry points differ in the order in which they first use each device.
  if (source->getParentOp()->getParentOp())
    std::ranges::sort(program.constants, {}, [](const Segment &segment) {
      return std::pair(segment.device, segment.address);
    });
}

FailureOr<Binary> npu::exportBinary(ModuleOp module) {
  Binary binary;
  Segments known;
  auto fill = [&](Isa::ProgramOp source,
                  const Target &target) -> LogicalResult {
    FailureOr<Isa::Listing> listing = Isa::getListing(source, target);
    if (failed(listing))
      return failure();
    auto entry = source->getParentOfType<ModuleOp>();
    Program &program = binary.emplace_back(target);
    program.instructions = std::move(listing->instructions);
    program.frozen = getFrozenInputs(entry);
    program.tolerances = getTolerances(entry);
    program.timingOnly = entry->hasAttr(timingOnlyAttrName);
    program.entry = getEntryPoint(entry);
    exportHostView(source, known, program);
    if (ArrayAttr layers = source.getLayersAttr())
      for (auto layer : layers.getAsRange<Isa::LayerAttr>())
        program.layers.push_back(layer.getLayer());
    return success();
  };
  if (failed(Isa::withProgram(module, fill)))
    return failure();
  if (llvm::Error error = verifyBinary(binary))
    return Isa::getProgram(entriesOf(module)[0])
        ->emitError(toString(std::move(error)));
  return binary;
}
