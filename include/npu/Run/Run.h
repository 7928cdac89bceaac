// All that `npu-run` does, once its flags are read.
#pragma once

#include "npu/Run/Feed.h"

namespace npu {

/// An empty path asks for nothing.
struct RunOptions {
  std::string program;

  /// Without it, only time and energy are worked out.
  std::string input;
  ImageOptions images;
  std::string labels;
  std::vector<Feedback> feedback;
  /// The samples of one stream; 0 for all of them.
  size_t resetEvery = 0;
  /// The entry point to describe first, if not the one that ran last.
  std::string entry;
  /// For the random inputs that the data lacks.
  uint64_t seed = 0;
  /// Gives the results of data that is unlike the calibration data too.
  bool allowsSaturation = false;

  EmulatorOptions emulator;
  /// Runs each sample on the RTL, with `emulator` beside it.
  bool usesRtl = false;
  unsigned threads = 1;

  std::string output;
  std::string names;
  std::string stats;
  std::string trace;
  std::string golden;
  std::string waveform;
};

/// Prints a summary on standard output, and warnings on standard error.
llvm::Error runProgram(const RunOptions &options);

} // namespace npu
