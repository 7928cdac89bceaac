// The calib dialect. dialects/CalibAttrs.td says what its attributes mean.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"

#include "npu/Dialect/Calib/Calib-dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "npu/Dialect/Calib/Calib-attrdef.h.inc"

namespace npu::calib {

inline constexpr llvm::StringLiteral samplesAttrName = "calib.samples";
inline constexpr llvm::StringLiteral criteriaAttrName = "calib.criteria";
inline constexpr llvm::StringLiteral profileAttrName = "calib.profile";
inline constexpr llvm::StringLiteral formatAttrName = "calib.format";
inline constexpr llvm::StringLiteral rescalingAttrName = "calib.rescaling";
inline constexpr llvm::StringLiteral rowScalesAttrName = "calib.row_scales";
inline constexpr llvm::StringLiteral weightsAttrName = "calib.weights";
inline constexpr llvm::StringLiteral tableAttrName = "calib.table";
inline constexpr llvm::StringLiteral predictedNoiseAttrName =
    "calib.predicted_noise";

} // namespace npu::calib
