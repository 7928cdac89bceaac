// Reads and passes on the names of layers.
#include "npu/Dialect/Npu/Layer.h"
#include "npu/Dialect/Npu/Model.h"

using namespace mlir;
using namespace npu;

Origin::Origin(Location location) : location(location) {
  if (auto named = location->findInstanceOf<NameLoc>())
    layer = named.getName();
}

Origin::Origin(Operation *op)
    : location(op->getLoc()), layer(dyn_cast_if_present<StringAttr>(
                                  op->getDiscardableAttr(layerAttrName))) {
  if (!layer)
    layer = Origin(location).layer;
}

Origin::Origin(Value value) : location(value.getLoc()) {
  if (Operation *op = value.getDefiningOp()) {
    layer = Origin(op).layer;
    return;
  }
  layer = Origin(location).layer;
  auto input = cast<BlockArgument>(value);
  auto model = dyn_cast<func::FuncOp>(input.getOwner()->getParentOp());
  if (model && !layer)
    if (auto port = model.getArgAttrOfType<PortAttr>(input.getArgNumber(),
                                                     portAttrName))
      layer = port.getLabel();
}

void Origin::name(Operation *op) const {
  if (layer)
    op->setDiscardableAttr(layerAttrName, layer);
}

StringRef npu::layerName(Operation *op) {
  StringAttr layer = Origin(op).layer;
  return layer ? layer.getValue() : op->getName().stripDialect();
}
