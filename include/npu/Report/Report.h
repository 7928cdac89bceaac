// One self-contained HTML page about a compiled program.
#pragma once

#include "npu/Report/Alternative.h"

#include "llvm/ADT/StringMap.h"

namespace npu {

/// Ratios of signal to noise against the float model, in decibels.
struct ReportAccuracy {
  struct LayerError {
    /// With the float model's input, and after the quantized layers before it.
    double alone = 0, accumulated = 0;
  };

  /// Of the worst part of any output, and that part's name.
  double db = 0;
  std::string worst;
  llvm::StringMap<LayerError> layers;
};

struct ReportInput {
  llvm::StringRef title;
  const Program &program;
  const Statistics &statistics;
  /// If this compilation measured it.
  std::optional<ReportAccuracy> accuracy = {};
  std::optional<TestResult> test = {};
  llvm::ArrayRef<Alternative> alternatives = {};
};

/// The page has no script and loads nothing.
void writeReport(const ReportInput &input, llvm::raw_ostream &out);

} // namespace npu
