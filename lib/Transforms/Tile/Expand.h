// Expands the plans of a model into an isa.program on virtual buffers.
#pragma once

#include "TilePlan.h"
#include "npu/Dialect/Isa/Isa.h"

namespace npu::tile {

/// For the entry points of one module, which share their constants.
class Expansion {
public:
  /// Puts the program before the model; or gives a diagnostic.
  mlir::LogicalResult expand(const GroupedModel &model,
                             llvm::ArrayRef<TilePlan> plans);
  /// Gives each program the constants of them all. If there are several, those
  /// lie at one address in each: just after the lasting regions.
  void addConstants();

private:
  Target target;
  std::map<int64_t, ConstantPool> pools;
  /// With the buffer that each has for each DRAM's pool.
  std::vector<std::pair<Isa::ProgramOp, std::map<int64_t, Isa::BufferOp>>>
      programs;
};

} // namespace npu::tile
