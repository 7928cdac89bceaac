// Finds the outputs that a streaming model is given back as inputs.
#pragma once

#include "Common/TensorBatch.h"

namespace npu::quantizer {

/// An output that is an input of the next sample.
struct State {
  mlir::Value output;
  mlir::BlockArgument input;
  /// The two may order their axes differently on the device.
  Port outputPort, inputPort;

  /// A tensor of the output, as the host would give it to the input.
  Tensor feedBack(const Tensor &tensor) const;
};

/// Besides the states that the model declares, it pairs an input with an output
/// that depends on it, has its shape, and takes values like its own in the
/// calibration samples. At least one input is left, to be the stream's data.
/// `reference` has the outputs for `inputs`.
std::vector<State> findStates(const QuantizeContext &context,
                              llvm::ArrayRef<Inputs> inputs,
                              const TensorBatch &reference);

/// The tensors that lead from a state's input to its output past every layer,
/// as a cell does. Their rounding errors would add up from step to step.
llvm::DenseSet<mlir::Value> carriedValues(llvm::ArrayRef<State> states);

/// Only those of floats that the device is to carry.
std::vector<State> declaredStates(const QuantizeContext &context);

} // namespace npu::quantizer
