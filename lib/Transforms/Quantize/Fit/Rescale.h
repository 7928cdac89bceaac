// Puts a tensor's gain and offset into the operators around it.
#pragma once

#include "Common/Approximation.h"

namespace npu::quantizer {

/// Makes all users of a float tensor read it rescaled, and gives what they now
/// read. An input of the model gets 16 bits, to be converted to `format`.
mlir::Value rescale(mlir::Value value, Rescaling rescaling,
                    const Format &format, const Target &target);

/// What rescale() adds to the model's cycles, about.
double cyclesToRescale(mlir::Value value, const Target &target);

/// Makes a product give from its rescaled input what it gave before. Constant
/// weights must be in their final format.
void undoRescaling(ProductOpInterface op, Rescaling rescaling);

/// Makes the matrix products that read a tensor read it with a scale for each
/// row, and multiply their results by that.
void scaleRows(mlir::Value value);

/// What scaleRows() adds to the model's cycles, about.
double cyclesToScaleRows(mlir::Value value, const Target &target);

} // namespace npu::quantizer
