// Buffers, and the operators that say what the host does with them.
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Dialect/Npu/Elements.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;
using namespace npu::Isa;

LogicalResult BufferType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Memory memory) {
  if (!hasAddresses(memory))
    return emitError() << "expected a memory, got " << nameOf(memory);
  return success();
}

LogicalResult BufferOp::verify() {
  // No memory is near this, and sums of such numbers cannot overflow.
  constexpr uint64_t limit = uint64_t{1} << 48;
  if (getSize() > limit || getAddress().value_or(0) > limit)
    return emitOpError("is larger than any memory");
  if (std::optional<ArrayRef<int64_t>> within = getWithin())
    if ((*within)[0] < 0 || (*within)[1] < (*within)[0] ||
        (*within)[1] - (*within)[0] < getLength())
      return emitOpError() << "does not fit within [" << *within << "]";
  return success();
}

static LogicalResult verifyInBuffer(Operation *op, uint64_t offset,
                                    uint64_t bytes) {
  auto buffer = op->getOperand(0).getDefiningOp<BufferOp>();
  if (!buffer)
    return op->emitOpError("expected the result of an isa.buffer");
  if (offset + bytes > buffer.getSize())
    return op->emitOpError() << "reaches byte " << offset + bytes
                             << " of a buffer of " << buffer.getSize();
  return success();
}

void DataOp::build(OpBuilder &builder, OperationState &state, Value buffer,
                   int64_t offset, ArrayRef<uint8_t> bytes) {
  auto type =
      RankedTensorType::get(std::ssize(bytes), builder.getIntegerType(8));
  build(builder, state, buffer, offset,
        makeElements(type, {reinterpret_cast<const char *>(bytes.data()),
                            bytes.size()}));
}

std::vector<uint8_t> DataOp::getBytes() {
  ArrayRef<char> raw = rawBytes(getValue());
  std::vector<uint8_t> bytes(raw.begin(), raw.end());
  if (getValue().isSplat())
    for (int64_t n = 1; n < getValue().getNumElements(); ++n)
      llvm::append_range(bytes, raw);
  return bytes;
}

LogicalResult DataOp::verify() {
  Type element = getValue().getElementType();
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() % 8 != 0)
    return emitOpError() << "expected elements of whole bytes, got " << element;
  if (failed(verifyElements(*this, getValue())))
    return failure();
  return verifyInBuffer(*this, getOffset(),
                        getValue().getNumElements() *
                            (element.getIntOrFloatBitWidth() / 8));
}

template <typename Op>
static Binding bindingOf(Op op) {
  auto buffer = op.getBuffer().template getDefiningOp<BufferOp>();
  ArrayRef<int64_t> shape = op.getTensor().getShape();
  return {op.getPort().getPort(), formatOf(op.getTensor()),
          shape.empty() ? 1 : shape.back(),
          static_cast<int64_t>(buffer.getDevice()),
          buffer.getStart() + static_cast<int64_t>(op.getOffset())};
}

template <typename Op>
static LogicalResult verifyPort(Op op) {
  if (elementCount(op.getPort().getShape()) != op.getTensor().getNumElements())
    return op.emitOpError()
           << op.getPort() << " does not fit " << op.getTensor();
  if (failed(verifyInBuffer(op, 0, 0)))
    return failure();
  return verifyInBuffer(op, op.getOffset(), op.getBinding().bytes());
}

Binding HostWriteOp::getBinding() { return bindingOf(*this); }
Binding HostReadOp::getBinding() { return bindingOf(*this); }
LogicalResult HostWriteOp::verify() { return verifyPort(*this); }
LogicalResult HostReadOp::verify() { return verifyPort(*this); }

Check HostCheckOp::getCheck() {
  auto buffer = getBuffer().getDefiningOp<BufferOp>();
  return {getMessage().str(), static_cast<int64_t>(buffer.getDevice()),
          buffer.getStart() + static_cast<int64_t>(getOffset())};
}

LogicalResult HostCheckOp::verify() {
  return verifyInBuffer(*this, getOffset(), Check::bytes);
}

LastingRegion LastingOp::getLastingRegion() {
  auto buffer = getBuffer().getDefiningOp<BufferOp>();
  return {getLabel().str(), static_cast<int64_t>(buffer.getDevice()),
          buffer.getStart() + static_cast<int64_t>(getOffset()),
          static_cast<int64_t>(getBytes())};
}

LogicalResult LastingOp::verify() {
  return verifyInBuffer(*this, getOffset(), getBytes());
}
