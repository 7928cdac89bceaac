// Operators that keep every element once, in another shape or order. They give
// views, and emit nothing.
#include "Onnx/Table.h"

namespace npu::frontend {

static Expr reshape(Node &n) {
  Shape shape = n.ints(1);
  if (!n.getFlag("allowzero"))
    for (auto [axis, size] : llvm::enumerate(shape))
      if (size == 0)
        size = n[0].size(axis);
  return n[0].reshape(shape);
}

static Expr flatten(Node &n) {
  Expr x = n[0];
  int64_t axis = n.getInt("axis", 1);
  axis = axis == x.rank() ? axis : x.axis(axis);
  return x.reshape({elementCount(ArrayRef(x.shape()).take_front(axis)),
                    elementCount(ArrayRef(x.shape()).drop_front(axis))});
}

static Expr squeezeAxes(Node &n) {
  Shape axes = n.attributeOrInput("axes", 1).value_or(Shape());
  if (!axes.empty())
    return squeeze(n[0], axes);
  Shape shape = n[0].shape();
  llvm::erase(shape, 1);
  return n[0].reshape(shape);
}

static Expr transpose(Node &n) {
  Shape reversed = identityOrder(n[0].rank());
  std::ranges::reverse(reversed);
  return n[0].transpose(n.getInts("perm", reversed));
}

namespace {
enum class BlockOrder : uint8_t { Dcr, Crd };
constexpr auto enumNames(BlockOrder) { return std::array{"DCR", "CRD"}; }
} // namespace

static int64_t blockSize(Node &n) {
  int64_t block = n.getInt("blocksize");
  if (block < 1 || n[0].rank() != 4)
    refuse("cannot move blocks of {0} in the shape {1}", block,
           str(n[0].shape()));
  return block;
}

static Expr depthToSpace(Node &n) {
  int64_t block = blockSize(n), batch = n[0].size(0);
  int64_t height = n[0].size(2), width = n[0].size(3);
  Expr blocks =
      n.getEnum<BlockOrder>("mode") == BlockOrder::Dcr
          ? moveAxis(n[0].reshape({batch, block, block, -1, height, width}), 3,
                     1)
          : n[0].reshape({batch, -1, block, block, height, width});
  return blocks.transpose({0, 1, 4, 2, 5, 3})
      .reshape({batch, -1, height * block, width * block});
}

static Expr spaceToDepth(Node &n) {
  int64_t block = blockSize(n), batch = n[0].size(0);
  int64_t height = n[0].size(2) / block, width = n[0].size(3) / block;
  Expr blocks = n[0].reshape({batch, n[0].size(1), height, block, width, block})
                    .transpose({0, 1, 3, 5, 2, 4});
  if (n.getEnum<BlockOrder>("mode") == BlockOrder::Dcr)
    blocks = moveAxis(blocks, 1, 3);
  return blocks.reshape({batch, -1, height, width});
}

static Exprs dropout(Node &n) {
  n.ignore({"ratio", "seed"});
  n.optional(1);
  if (n.has(2) && n.scalar(2) != 0)
    refuse("the model is in training mode; export it for inference");
  if (!n.wants(1))
    return {n[0]};
  Scalar mask = n.opset() < 10 ? n[0].type() : boolean;
  return {n[0], n.graph().full(n[0].shape(), 1, mask)};
}

Family shapeOperators() {
  return {"Reshaping",
          {{"DepthToSpace", depthToSpace},
           {"Dropout", dropout, "Inference only."},
           {"Flatten", flatten},
           {"Identity", [](Node &n) { return n.tensorOrSequence(0); }},
           {"Reshape", reshape},
           {"SpaceToDepth", spaceToDepth},
           {"Squeeze", squeezeAxes},
           {"Transpose", transpose},
           {"Unsqueeze", [](Node &n) {
              return unsqueeze(n[0], n.requiredList("axes", 1));
            }}}};
}

} // namespace npu::frontend
