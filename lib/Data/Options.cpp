// The command-line options for images.
#include "npu/Data/Options.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace npu {

ImageFlags::ImageFlags()
    : size("image-size", cl::cat(category), cl::value_desc("HxW"),
           cl::desc("Height and width, where the model leaves them free")),
      crop("image-crop", cl::cat(category), cl::value_desc("share"),
           cl::init(1),
           cl::desc("Share of the shorter side that the centre crop keeps "
                    "(default 1); 0 stretches")),
      range(
          "image-range", cl::cat(category), cl::value_desc("white"),
          cl::desc("Value of white (default 1, or 255 for an integer input)")),
      mean("image-mean", cl::cat(category), cl::value_desc("a,b,c"),
           cl::CommaSeparated, cl::desc("Subtracted from each channel")),
      deviation("image-std", cl::cat(category), cl::value_desc("a,b,c"),
                cl::CommaSeparated, cl::desc("Then divides each channel")),
      channelOrder(
          "image-channels", cl::cat(category),
          cl::desc("The model's order of channels"),
          cl::values(clEnumValN(ChannelOrder::Rgb, "rgb", "(default)"),
                     clEnumValN(ChannelOrder::Bgr, "bgr", "as in OpenCV"))) {}

Expected<ImageOptions> ImageFlags::get() const {
  ImageOptions options{.crop = crop, .channelOrder = channelOrder};
  if (!size.empty()) {
    Expected<Shape> sizes = parseShape(size);
    if (!sizes)
      return within("--image-size", sizes.takeError());
    options.size.assign(sizes->begin(), sizes->end());
    if (sizes->size() == 1)
      options.size.push_back(sizes->front());
  }
  if (range.getNumOccurrences())
    options.range = range;
  if (!mean.empty())
    options.mean.assign(mean.begin(), mean.end());
  if (!deviation.empty())
    options.deviation.assign(deviation.begin(), deviation.end());
  return options;
}

Expected<Shape> parseShape(StringRef text) {
  Shape shape;
  for (StringRef size : split(text, 'x'))
    if (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 1)
      return makeError("expected sizes as in 1x3x224x224, not '{0}'", text);
  return shape;
}

} // namespace npu
