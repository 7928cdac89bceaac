// Patterns that move work from before a product to where it costs less.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

#include "mlir/IR/PatternMatch.h"

namespace npu::simplify {

/// A convolution of an image whose squares of pixels were cut out and joined as
/// channels, as in YOLO's focus layer, is a larger and strided one of the
/// image.
mlir::LogicalResult foldSpaceToDepth(ConvOp op,
                                     mlir::PatternRewriter &rewriter);

/// Leaves out the first and last rows and columns of a kernel, where an input
/// is so small that they meet only zero padding.
mlir::LogicalResult trimKernel(ConvOp op, mlir::PatternRewriter &rewriter);

/// Attention divides by the softmax's sum after the product with the values,
/// which has fewer elements. Each row then peaks at 1, and fills its format.
mlir::LogicalResult normalizeAfterProduct(MatMulOp op,
                                          mlir::PatternRewriter &rewriter);

/// Where neighbours in a batch have copies of the same weights, as the heads of
/// grouped-query attention do, their rows make one product with one copy.
mlir::LogicalResult shareRepeatedWeights(MatMulOp op,
                                         mlir::PatternRewriter &rewriter);

/// A product of depth 1 with integers, such as of positions and frequencies, is
/// a multiplication. It then needs no format, and so has no range.
mlir::LogicalResult multiplyIntegers(MatMulOp op,
                                     mlir::PatternRewriter &rewriter);

} // namespace npu::simplify
