// Fits a model's weights to a set of formats, and measures what it loses.
#pragma once

#include "Fit/Assignment.h"
#include "Measure/Evaluator.h"

#include "mlir/IR/IRMapping.h"

namespace npu::quantizer {

/// A quantized model that has not touched the IR yet.
struct FittedModel {
  struct Constants {
    ProductOpInterface op;
    /// Products that shared their weights still do.
    std::shared_ptr<const Tensor> weights;
    WeightFormat format;
    /// The scale is the first term's.
    Tensor scale, bias;

    /// Float sums are quicker than exact ones, and differ far below the noise.
    std::vector<Tensor> asFloats() const {
      return {Tensor::fromFloats(weights->shape,
                                 Codebook(format).decode(weights->words)),
              scale, bias};
    }
  };

  FormatAssignment assignment;
  /// Of the products that have constant weights, in order.
  std::vector<Constants> constants = {};
  QuantizeResult result = {};
  /// The noise of the worst criterion, as a share of what the goal allows.
  double miss = 0;
  /// That one's place among the result's outputs.
  size_t worst = 0;
  /// The same for how often selections pick as the float model does. Near ties
  /// can spoil that at any precision, so it is aimed for and not required.
  double pickMiss = 0;

  static FittedModel fit(const Evaluator &evaluator,
                         FormatAssignment assignment);
};

/// Changes the types, constants and activations of the model, or of a copy of
/// it that `copies` maps it to.
void apply(const FittedModel &fitted, mlir::func::FuncOp model,
           const Target &target, const mlir::IRMapping &copies = {});

/// An analysis that spares --npu-fit its work where it follows
/// --npu-assign-formats, which has fitted the formats that it chose.
class FittedModelCache {
public:
  explicit FittedModelCache(mlir::Operation *) {}

  void keep(const QuantizeOptions &options, FittedModel model) {
    fittedWith = &options;
    kept = std::move(model);
  }
  /// Nothing, unless both passes have the same options.
  std::optional<FittedModel> take(const QuantizeOptions &options) {
    return fittedWith == &options ? std::exchange(kept, {}) : std::nullopt;
  }

private:
  const QuantizeOptions *fittedWith = nullptr;
  std::optional<FittedModel> kept;
};

} // namespace npu::quantizer
