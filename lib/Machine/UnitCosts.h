// What the costs of the several units share.
#pragma once

#include "npu/Machine/Box.h"
#include "npu/Machine/Cost.h"

namespace npu {

/// The depths of the RTL's pipelines, from the queue back to the queue. A test
/// holds them to it.
inline constexpr int64_t loadLatency = 7, storeLatency = 5, copyLatency = 7,
                         matrixLatency = 12, outputLatency = 18,
                         vectorLatency = 18;
/// What reading indices, or converting, adds to one.
inline constexpr int64_t indexLatency = 3, converterLatency = 11;

/// The laps of a float lane that read or write one vector of this format (N4).
int64_t powerLaps(const OperandFormat &format);

/// The cycles for so many vectors, each of which takes `laps` through the float
/// lanes, and is then encoded (T6, T7).
int64_t laneCycles(int64_t vectors, int64_t laps, const OperandFormat &result);

/// The elements in each run that the boxes, all of one size, make together:
/// inner axes join for as long as every box stays contiguous or broadcast.
int64_t commonRun(llvm::ArrayRef<Box> boxes);

Cost unitCost(const Load &load, const Target &target);
Cost unitCost(const Store &store, const Target &target);
Cost unitCost(const LoadRows &load, const Target &target);
Cost unitCost(const StoreRows &store, const Target &target);
Cost unitCost(const Matrix &matrix, const Target &target);

} // namespace npu
