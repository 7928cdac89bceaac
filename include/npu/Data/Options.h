// The command-line options for images, which the tools share.
#pragma once

#include "npu/Data/Dataset.h"

#include "llvm/Support/CommandLine.h"

namespace npu {

/// Registers the options for as long as it lives. A tool names `category` among
/// those that `--help` shows.
struct ImageFlags {
  ImageFlags();
  llvm::Expected<ImageOptions> get() const;

  llvm::cl::OptionCategory category{"Folders of images"};
  llvm::cl::opt<std::string> size;
  llvm::cl::opt<double> crop, range;
  llvm::cl::list<double> mean, deviation;
  llvm::cl::opt<ChannelOrder> channelOrder;
};

/// Reads `1x3x224x224`.
llvm::Expected<Shape> parseShape(llvm::StringRef text);

} // namespace npu
