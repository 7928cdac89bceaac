#include "Emitter.h"

#include "npu/Machine/Cost.h"
#include "npu/Numerics/Permutation.h"
#include "npu/Support/Arithmetic.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace npu;
using namespace npu::tile;

View Emitter::allocate(VirtualBuffer buffer) {
  View view = View::bytes(buffer.size);
  view.memory = buffer.memory;
  view.buffer = buffers.size();
  buffers.push_back(buffer);
  return view;
}

View Emitter::constant(ArrayRef<uint8_t> bytes) {
  DeviceState &state = devices[target.dramOf(device)];
  if (!state.pool)
    state.pool = allocate({Memory::Dram, 0, device, {}, {}, true}).buffer;
  ConstantPool &pool = pools[target.dramOf(device)];
  // DenseMap reserves the largest keys.
  auto [known, isNew] = pool.offsetByHash.try_emplace(xxh3_64bits(bytes) >> 1);
  if (isNew ||
      ArrayRef(pool.bytes).drop_front(known->second).take_front(bytes.size()) !=
          bytes) {
    // A run that starts within a word of the bus may take one more (T3).
    pool.bytes.resize(roundUp(std::ssize(pool.bytes), busWordBytes(target)));
    known->second = std::ssize(pool.bytes);
    append_range(pool.bytes, bytes);
  }
  return View::bytes(std::ssize(bytes))
      .at({Memory::Dram, *state.pool, known->second});
}

/// The one that holds the bytes, or else the least recently used, loaded.
int64_t Emitter::findRegister(Registers &registers,
                              const std::vector<uint8_t> &bytes,
                              int64_t firstAddress, int64_t pitch) {
  auto *entry =
      find_if(registers, [&](auto &held) { return held.first == bytes; });
  bool isLoaded = entry != registers.end();
  if (!isLoaded)
    entry = min_element(registers, less_second());
  *entry = {bytes, emitted.size() + 1};
  int64_t index = entry - registers.begin();
  if (isLoaded)
    return index;

  if (!devices[device].tableMemory)
    devices[device].tableMemory =
        allocate({Memory::Table, tableMemoryBytes, device, 0}).buffer;
  View source = constant(bytes);
  View destination = source.at({Memory::Table, *devices[device].tableMemory,
                                firstAddress + index * pitch});
  // The instruction that needs the table may have named some operands already.
  auto named = std::exchange(pendingBuffers, {});
  copy(source, destination);
  pendingBuffers = named;
  return index;
}

int64_t Emitter::tableRegister(const Format &format) {
  std::vector<uint8_t> tables;
  for (const CodingTable &table : format.tables)
    append_range(tables, table.exponents);
  return findRegister(devices[device].tables, tables, 0, tableRegisterBytes);
}

int64_t Emitter::functionRegister(const PiecewiseLinear &function) {
  auto bytes = bit_cast<std::array<uint8_t, sizeof(function)>>(function);
  return 1 + findRegister(devices[device].functions,
                          {bytes.begin(), bytes.end()}, functionAddress(1),
                          sizeof(function));
}

Operand Emitter::address(const View &view) {
  if (view.memory != Memory::Immediate)
    pendingBuffers.push_back(view.buffer);
  return {view.memory, view.offset};
}

Operand Emitter::operand(const View &view, size_t strided) {
  int64_t table = view.format.isPower() ? tableRegister(view.format) : 0;
  Operand operand = address(view);
  operand.format = OperandFormat::of(view.format, table);
  for (size_t axis = 0; axis < strided; ++axis)
    operand.strides[axis] = view.strides[view.rank() - 1 - strided + axis];
  return operand;
}

/// For a view of rank 4 or more whose further axes have size 1.
Operand Emitter::boxOperand(const View &view) {
  Operand box = operand(view);
  for (size_t axis = 0; axis < box.strides.size(); ++axis)
    box.strides[axis] = view.strides[view.rank() - box.strides.size() + axis];
  return box;
}

void Emitter::add(const InstructionBody &body) {
  if (!isFull())
    emitted.push_back({{body, device, layer}, pendingBuffers});
  pendingBuffers.clear();
}

/// Gives views of one shape as few axes as their strides allow, but at least
/// four. The packed axis of power data stays as it is.
static void collapse(MutableArrayRef<View> views) {
  bool packed =
      any_of(views, [](const View &view) { return view.format.isPower(); });
  Shape &shape = views.front().shape;
  auto erase = [&](size_t axis) {
    for (View &view : views) {
      view.shape.erase(view.shape.begin() + axis);
      view.strides.erase(view.strides.begin() + axis);
    }
  };
  size_t fixedAxes = packed && !shape.empty() ? 1 : 0;
  for (size_t axis = shape.size() - fixedAxes; axis-- > 0;) {
    size_t inner = axis + 1;
    if (shape[axis] == 1) {
      erase(axis);
    } else if (inner + fixedAxes < shape.size() &&
               isUInt<extentBits>(shape[axis] * shape[inner]) &&
               all_of(
                   views,
                   [&](const View &view) {
                     return view.strides[axis] ==
                            view.strides[inner] * shape[inner];
                   })) {
      for (View &view : views)
        view.shape[inner] *= view.shape[axis];
      erase(axis);
    }
  }
  for (View &view : views)
    while (view.rank() < Extents().size())
      view = view.withUnitAxis(0);
}

/// Visits the boxes of four axes that make up collapsed views.
static void forEachBox(ArrayRef<View> views,
                       function_ref<void(Extents, ArrayRef<View>)> visit) {
  Shape tile = views.front().shape;
  Extents extents;
  std::copy(tile.end() - extents.size(), tile.end(), extents.begin());
  std::fill(tile.begin(), tile.end() - extents.size(), 1);
  forEachTile(views.front().shape, tile, [&](const TileBox &box) {
    SmallVector<View, 4> parts;
    for (const View &view : views)
      parts.push_back(view.slice(box));
    visit(extents, parts);
  });
}

void Emitter::copy(const View &from, const View &to) {
  if (elementCount(from.shape) == 0)
    return;
  Shape order = from.memoryOrder();
  View views[] = {from.permute(order).asBytes(), to.permute(order).asBytes()};
  collapse(views);
  forEachBox(views, [&](Extents extents, ArrayRef<View> parts) {
    Transfer transfer{extents, boxOperand(parts[0]), boxOperand(parts[1])};
    add(to.memory == Memory::Dram ? InstructionBody(Store{transfer})
                                  : Load{transfer});
  });
}

/// Where a copy reads along one axis and writes along another, makes them the
/// last two, as the transposer wants.
static bool prepareTranspose(MutableArrayRef<View> views) {
  View &source = views.front(), &result = views.back();
  Shape order = identityOrder(source.rank());
  int64_t run = source.memoryOrder().back();
  if (source.format.isPower() || source.hasRuns() || !result.hasRuns() ||
      source.strides[run] != bytesOf({}, source.format))
    return false;
  order.erase(order.begin() + run);
  order.insert(order.end() - 1, run);
  source = source.permute(order);
  result = result.permute(order);
  return true;
}

void Emitter::vector(VectorOp op, ArrayRef<View> inputs, const View &result,
                     Clamp clamp, int64_t function) {
  SmallVector<View, 4> views;
  for (const View &input : inputs)
    views.push_back(input.broadcast(result.shape));
  views.push_back(result);
  collapse(views);
  bool mayTranspose = op == VectorOp::Copy && prepareTranspose(views);

  forEachBox(views, [&](Extents extents, ArrayRef<View> parts) {
    Vector vector{op, false, extents, clamp, {}, {}, {}, {}, function};
    std::array sources = {&vector.a, &vector.b, &vector.c};
    for (auto [source, part] : zip(sources, parts.drop_back()))
      *source = boxOperand(part);
    vector.result = boxOperand(parts.back());
    if (mayTranspose) {
      int64_t plain = costOf({vector}, target).cycles;
      vector.transpose = true;
      vector.transpose = costOf({vector}, target).cycles < plain;
    }
    add(vector);
  });
}

void Frame::reserve(int64_t bytes) {
  used += roundUp(bytes, sizeof(Word));
  peak = std::max(peak, used);
}

View Frame::take(ArrayRef<int64_t> shape, const Format &format) {
  if (!place)
    place = emitter.allocate(buffer);
  View view = View::dense(shape, format).at(*place);
  view.offset = used;
  reserve(bytesOf(shape, format));
  return view;
}

View Frame::stage(const View &view) {
  if (view.memory != Memory::Dram)
    return view;
  // The copy keeps the order of the axes in memory, so that runs stay whole.
  Shape order = view.memoryOrder();
  View staged =
      take(view.permute(order).shape, view.format).permute(inverted(order));
  emitter.copy(view, staged);
  return staged;
}
