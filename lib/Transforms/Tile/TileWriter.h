// What the lowerings of all groups share. The planner prices a tile by running
// the same lowering on a sample, into an emitter that it then throws away.
#pragma once

#include "TilePlan.h"

namespace npu::tile {

/// The parts of the program that outlive a group.
class ProgramState {
public:
  virtual ~ProgramState() = default;
  /// The start of a storage's memory.
  virtual View baseOf(size_t storage) = 0;
  /// Makes later instructions belong to an operator's source layer.
  virtual Layer &enter(mlir::Operation *op) = 0;
  /// Adds a constant to a layer's weights, unless some layer has it already.
  virtual void countWeights(mlir::Value constant, int64_t bytes,
                            Layer &layer) = 0;
};

/// The input that some positions of a window need.
struct Patch {
  Window window;
  View input;
};

class TileWriter {
public:
  /// Without a program it writes a sample: one tile, for the planner to price.
  TileWriter(const GroupedModel &model, const FusedGroup &group,
             const TilePlan &plan, Emitter &emitter,
             ProgramState *program = nullptr)
      : model(model), group(group), plan(plan), emitter(emitter),
        program(program) {}

  const GroupedModel &model;
  const FusedGroup &group;
  const TilePlan &plan;
  Emitter &emitter;
  ProgramState *const program;
  /// The most that a frame of each kind has held.
  Frames used;

  bool isSample() const { return !program; }
  void enter(mlir::Operation *op);
  /// A whole tensor that has a place.
  View viewOf(mlir::Value value);
  Frame outerFrame();
  Frame innerFrame();

  /// The rows and columns of `input`, `[1, H, W, C]`, under the positions in
  /// `box`, brought on chip.
  Patch stagePatch(Frame &frame, const View &input, const Window &window,
                   const TileBox &box);

private:
  int64_t scratchDivide() const;
};

/// One tile on its way through the operators of a group.
class Tile {
public:
  Tile(TileWriter &writer, TileBox box)
      : writer(writer), box(std::move(box)), frame(writer.innerFrame()) {}

  TileWriter &writer;
  const TileBox box;
  Frame frame;

  /// Where to compute this tile of an operator's result.
  View resultOf(mlir::Operation *op);
  /// The same for a convolution, with each `fold` columns as one run.
  View resultInFolds(mlir::Operation *op, int64_t fold);
  /// Comes before an instruction that writes an operator's result. If that also
  /// does the look-up after it, this gives its function register, and else 0.
  int64_t startResult(mlir::Operation *op);
  /// Stores what the head has computed, if need be, and runs the other
  /// operators.
  void finish();
  /// Runs an elementwise operator, a transposition or a reduction.
  void run(mlir::Operation *op);

private:
  /// The look-up that an operator's own instructions do (U9), or null.
  LookupOp lookupAfter(mlir::Operation *op) const;
  /// The tensor that an operator's instructions write.
  mlir::Value writtenBy(mlir::Operation *op) const;
  View read(mlir::Value value);
  void store(mlir::Operation *op);
  void reduce(ReduceOp op);
  void transpose(TransposeOp op);
  void elementwise(ElementwiseOp op);

  llvm::SmallDenseMap<mlir::Value, View, 8> onChip;
  /// A result that is computed in the frame, though its home may be on chip.
  mlir::Value staged;
};

/// How one kind of group becomes instructions.
struct Lowering {
  using Search = std::optional<TilePlan>(const GroupedModel &,
                                         const FusedGroup &, int64_t scratch);
  /// The rule that a plan breaks, or nothing.
  using Check = llvm::StringRef(const FusedGroup &, const TilePlan &,
                                const Target &);
  using Emit = void(TileWriter &);

  Emit *emit;
  /// Null for a kind that has no tiles.
  Search *search = nullptr;
  Check *check = nullptr;
};
Lowering loweringOf(const FusedGroup &group);

Lowering::Search planProduct, planVectorGroup;
Lowering::Check faultOfProduct, faultOfVectorGroup;
Lowering::Emit emitProduct, emitElementwise, emitPool, emitGather, emitUpdate,
    emitSegments, emitTransfer;

/// The least weight buffer with which a product can run.
int64_t leastWeightBuffer(ProductOpInterface op, const Target &target);
/// What the tile of a vector plan cuts up.
Shape tileSpaceOf(const FusedGroup &group, const Target &target);
/// Its tiles start at multiples of this along the last axis.
int64_t tileAlignmentOf(const FusedGroup &group);
/// Whether it reduces ragged segments, or rows too long for a tile.
inline bool hasSegments(const FusedGroup &group) {
  return loweringOf(group).emit == emitSegments;
}

} // namespace npu::tile
