// A result that fills its format may have been clipped, or be a white pixel or
// the top of a sigmoid. Running the instruction once more, with a wider range,
// tells them apart on either engine.
#include "Saturation.h"

#include "Fast/Streams.h"
#include "npu/Machine/Box.h"

#include <cmath>

using namespace npu;

int64_t npu::countSaturated(const Codec &codec, llvm::ArrayRef<float> values) {
  const Format &format = codec.getFormat();
  if (!format.isFixed() && !format.isPower())
    return 0;
  float low = codec.decode(codec.encode(-INFINITY));
  float high = codec.decode(codec.encode(INFINITY));
  float margin = format.isFixed() ? high / 8 : high / 2;
  int64_t count = 0;
  withSimd(codec.getSimd(), [&] {
    count = llvm::count_if(values, [=](float value) {
      return value < low - margin || value > high + margin;
    });
  });
  return count;
}

/// The result of an instruction that computes, and not only moves, numbers.
static Operand *computedResult(InstructionBody &body) {
  return std::visit(
      []<typename Body>(Body &instruction) -> Operand * {
        if constexpr (llvm::is_one_of<Body, Output, Vector, Pool, Reduce>())
          return &instruction.result;
        return nullptr;
      },
      body);
}

Saturation npu::probeSaturation(const Device &device,
                                const InstructionBody &body, Execute execute) {
  InstructionBody twin = body;
  Operand *result = computedResult(twin);
  if (!result || result->format.kind != FormatKind::Fixed ||
      result->format.point < minPoint + 2)
    return {};
  Codec codec = device.codecOf(*result);
  // Twice as far either way.
  result->format.point -= std::exchange(result->format.isSigned, true) ? 1 : 2;

  Box box = boxesOf(twin).back();
  Operand wide = *result;
  for (auto [stride, step] : llvm::zip(wide.strides, box.steps))
    stride = step / 8;
  // The result may lie on an operand.
  std::vector<uint8_t> earlier(box.format.bytesFor(box.elements()));
  fast::ByteStream(device, wide, box.extents)
      .read(earlier.data(), std::ssize(earlier));
  execute(twin);

  Saturation counts{.all = box.elements()};
  fast::ElementStream elements(device, wide, box.extents);
  std::array<float, fast::blockSize + fast::vectorSize> block;
  for (int64_t left = counts.all; left > 0; left -= fast::blockSize) {
    llvm::MutableArrayRef values(block.data(), std::min(left, fast::blockSize));
    elements.read(values);
    counts.saturated += countSaturated(codec, values);
  }
  fast::ByteStream(device, wide, box.extents)
      .write(earlier.data(), std::ssize(earlier));
  return counts;
}
