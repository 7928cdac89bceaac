#include "View.h"

#include "npu/Numerics/Codec.h"
#include "npu/Numerics/Permutation.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace npu;
using namespace npu::tile;

int64_t tile::evenPart(int64_t extent, int64_t limit, int64_t step) {
  if (extent <= limit)
    return extent;
  int64_t parts = ceilDiv(extent, std::max(step, limit / step * step));
  return std::min(extent, roundUp(ceilDiv(extent, parts), step));
}

TileBox TileBox::clippedTo(ArrayRef<int64_t> shape) const {
  TileBox box = *this;
  for (auto [offset, size, extent] : zip(box.offsets, box.sizes, shape))
    if (extent == 1) {
      offset = 0;
      size = 1;
    }
  return box;
}

void tile::forEachTile(ArrayRef<int64_t> space, ArrayRef<int64_t> tile,
                       function_ref<void(const TileBox &)> visit) {
  TileBox box = TileBox::whole(space);
  for (bool more = true; more;) {
    for (size_t axis = 0; axis < space.size(); ++axis)
      box.sizes[axis] = std::min(tile[axis], space[axis] - box.offsets[axis]);
    visit(box);
    more = false;
    for (size_t axis = space.size(); !more && axis-- > 0;) {
      box.offsets[axis] += tile[axis];
      more = box.offsets[axis] < space[axis];
      if (!more)
        box.offsets[axis] = 0;
    }
  }
}

View View::dense(ArrayRef<int64_t> shape, const Format &format) {
  View view{.format = format, .shape = Shape(shape), .strides = Shape(shape)};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    view.strides[axis] = bytesOf(shape.drop_front(axis + 1), format);
  if (format.isPacked() && !shape.empty())
    view.strides.back() = 1;
  return view;
}

View View::bytes(int64_t count) {
  return dense({count}, Format::fixed(8, false, 0));
}

View View::immediate(ArrayRef<int64_t> shape, const Format &format, Word word) {
  bool isInteger = format.kind == FormatKind::Int32;
  return {.memory = Memory::Immediate,
          .offset =
              isInteger ? word : bit_cast<Word>(Codec(format).decode(word)),
          .format = isInteger ? format : Format::float32(),
          .shape = Shape(shape),
          .strides = Shape(shape.size(), 0)};
}

bool View::isDense() const {
  Shape expected = dense(shape, format).strides;
  return all_of(seq(rank()), [&](size_t axis) {
    return shape[axis] == 1 || strides[axis] == expected[axis];
  });
}

bool View::hasRuns() const {
  return shape.empty() || shape.back() == 1 || format.isPacked() ||
         strides.back() == bytesOf(1, format);
}

Shape View::memoryOrder() const {
  Shape order = identityOrder(rank());
  // An axis of size 1 has no order of its own, and is best out of the way.
  auto rankOf = [&](int64_t axis) {
    return std::pair(shape[axis] == 1 ? INT64_MAX : strides[axis], -axis);
  };
  if (!format.isPacked())
    llvm::sort(order,
               [&](int64_t a, int64_t b) { return rankOf(a) > rankOf(b); });
  return order;
}

View View::at(const View &place) const {
  return {place.memory, place.buffer, place.offset, format, shape, strides};
}

static int64_t offsetOf(const View &view, size_t axis, int64_t index) {
  bool packed = view.format.isPacked() && axis + 1 == view.rank();
  return packed ? bytesOf(index, view.format) : index * view.strides[axis];
}

View View::slice(const TileBox &box) const {
  View view = *this;
  view.shape = box.sizes;
  for (size_t axis = 0; axis < rank(); ++axis)
    view.offset += offsetOf(*this, axis, box.offsets[axis]);
  return view;
}

View View::slice(size_t axis, int64_t first, int64_t count,
                 int64_t step) const {
  View view = *this;
  view.offset += offsetOf(*this, axis, first);
  view.shape[axis] = count;
  if (count > 1)
    view.strides[axis] *= step;
  return view;
}

View View::permute(ArrayRef<int64_t> order) const {
  View view = *this;
  for (auto [axis, from] : enumerate(order)) {
    view.shape[axis] = shape[from];
    view.strides[axis] = strides[from];
  }
  return view;
}

View View::broadcast(ArrayRef<int64_t> wider) const {
  View view = *this;
  view.shape = Shape(wider);
  for (size_t axis = 0; axis < rank(); ++axis)
    if (shape[axis] != wider[axis])
      view.strides[axis] = 0;
  return view;
}

View View::withUnitAxis(size_t axis) const {
  View view = *this;
  view.shape.insert(view.shape.begin() + axis, 1);
  view.strides.insert(view.strides.begin() + axis, 0);
  return view;
}

View View::reshape(ArrayRef<int64_t> other) const {
  return dense(other, format).at(*this);
}

View View::asBytes() const {
  View view = *this;
  view.format = Format::fixed(8, false, 0);
  if (format.isPacked() && !shape.empty()) {
    view.shape.back() = bytesOf(shape.back(), format);
  } else {
    view.shape.push_back(bytesOf(1, format));
    view.strides.push_back(1);
  }
  return view;
}
