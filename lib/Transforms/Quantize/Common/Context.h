// What every pass of the quantizer works from.
#pragma once

#include "Common/Values.h"

#include "npu/Transforms/Quantize.h"

#include "llvm/Support/Parallel.h"

namespace npu::quantizer {

using Inputs = std::vector<Tensor>;

/// What one operand of a product must be. The rest is the quantizer's to
/// choose.
struct Requirement {
  FormatName name;
  /// Whether a fixed-point operand may be wider.
  bool anyWidth = false;
  std::optional<unsigned> terms = {};

  bool isPower() const { return name.kind == FormatKind::Power; }
  unsigned mostTerms() const {
    return isPower() ? maxTerms : maxFixedBits / name.bits;
  }
  bool operator==(const Requirement &) const = default;
};

struct Requirements {
  Requirement input, weights;
};

/// An analysis that keeps the calibration data open from pass to pass.
struct SampleCache {
  explicit SampleCache(mlir::Operation *) {}

  std::shared_ptr<const Dataset> dataset;
  Samples samples;
  /// The samples that are held in memory, once they have been read.
  std::vector<size_t> held;
  std::vector<Inputs> inputs;
};

struct QuantizeContext {
  mlir::func::FuncOp model;
  Target target;
  const QuantizeOptions &options;
  SampleCache &cache;

  /// The samples that repeat no earlier one. The others are never used.
  std::vector<size_t> distinct = {};
  /// Those among them that are far larger than the rest. They set ranges and
  /// nothing else: they would make up all of the signal, so that the ratio
  /// looked good while the others were rounded to nothing.
  std::vector<size_t> outliers = {};
  /// Those that are held in memory: for fitting weights to, and for measuring
  /// noise on. No sample is in both.
  std::vector<size_t> fitted = {}, measured = {};

  /// The fitted samples, then the measured ones.
  std::vector<size_t> held() const {
    std::vector<size_t> all = fitted;
    llvm::append_range(all, measured);
    return all;
  }
  /// False where ranges are guessed, for timing only.
  bool hasSamples() const { return !measured.empty(); }
  bool compensates() const { return !fitted.empty(); }
  /// The samples from which formats are planned.
  llvm::ArrayRef<size_t> planned() const {
    return compensates() ? fitted : measured;
  }

  /// False if the user named wider neurons, which then bound all tensors.
  bool allowsEightBits() const {
    return options.formats.activations.value_or(FormatName{
               FormatKind::Fixed, 8}) == FormatName{FormatKind::Fixed, 8};
  }
  bool narrowsFloat64() const {
    return !options.timingOnly &&
           model->getParentOp()->hasAttr(float64AttrName);
  }
  mlir::Block &body() const { return model->getRegion(0).front(); }
  /// The products that are still to be quantized.
  std::vector<ProductOpInterface> products() const;
  Requirements requirementsOf(ProductOpInterface op) const;
  /// About the multiply-accumulates that take as long as one inference does.
  double work() const;

  /// As messages name a tensor: `input 'x'`, or `node 'conv1'`.
  std::string describe(mlir::Value value) const;
  /// Of diagnostics about the model as a whole.
  mlir::Location location() const { return model->getParentOp()->getLoc(); }
  mlir::LogicalResult fail(llvm::Error error) const {
    return mlir::emitError(location(), toString(std::move(error)));
  }
  /// For a fault in the data, whose file the message names.
  mlir::LogicalResult failInData(llvm::Error error) const {
    return mlir::emitError(mlir::UnknownLoc::get(model->getContext()),
                           toString(std::move(error)));
  }
  void report(llvm::StringRef stage, size_t done, size_t total) const {
    if (options.progress)
      options.progress(stage, done, total);
  }

  /// Binds the calibration data to the model's inputs, or gives a diagnostic.
  /// What follows needs that.
  mlir::LogicalResult bindSamples() const;
  const Samples &samples() const { return cache.samples; }
  /// In the order of held().
  llvm::Expected<llvm::ArrayRef<Inputs>>
  readHeld(const Interpreter &interpreter) const;
  llvm::Expected<std::vector<Inputs>>
  read(const Interpreter &interpreter, llvm::ArrayRef<size_t> indices) const;

  /// Calls `measure(index, inputs)` on a few samples at a time, and `merge` on
  /// each result in order, so that neither memory nor bits depend on the
  /// threads. Stops at the first error of `merge`.
  llvm::Error forEachSample(llvm::StringRef stage,
                            const Interpreter &interpreter,
                            llvm::ArrayRef<size_t> indices, auto measure,
                            auto merge) const {
    // Enough to keep a few cores busy, with all their tensors in memory.
    constexpr size_t atOnce = 4;
    for (size_t first = 0; first < indices.size(); first += atOnce) {
      report(stage, first, indices.size());
      llvm::ArrayRef<size_t> batch = indices.slice(first).take_front(atOnce);
      llvm::Expected<std::vector<Inputs>> inputs = read(interpreter, batch);
      if (!inputs)
        return inputs.takeError();
      std::vector<decltype(measure(0, Inputs()))> results(batch.size());
      llvm::parallelFor(0, batch.size(), [&](size_t n) {
        results[n] = measure(batch[n], std::move((*inputs)[n]));
      });
      for (const auto &result : results)
        if (llvm::Error error = merge(result))
          return error;
    }
    report(stage, indices.size(), indices.size());
    return llvm::Error::success();
  }
};

/// `count` of `all`, evenly spread, or all of them if there are fewer.
std::vector<size_t> spread(llvm::ArrayRef<size_t> all, size_t count);

/// Fractions of 2^32 that cover it evenly, in no pattern: multiples of the
/// golden ratio.
inline uint32_t scattered(size_t n) {
  return static_cast<uint32_t>(n) * 0x9e3779b9U;
}

/// A lone task stays on this thread, so that its own loops may be parallel.
void inParallel(int64_t count, auto task) {
  if (count == 1)
    task(0);
  else
    llvm::parallelFor(0, count, task);
}

} // namespace npu::quantizer
