#include "npu/Machine/Datapath.h"

#include "npu/Support/Arithmetic.h"

using namespace npu;

static int64_t powerOfTwoAbove(int64_t value) {
  return static_cast<int64_t>(llvm::bit_ceil(static_cast<uint64_t>(value)));
}

int64_t npu::busWordBytes(const Target &target) {
  return powerOfTwoAbove(target.dramBytesPerCycle);
}

int64_t npu::weightPortsOf(const Target &target) {
  int64_t weightBits = target.cell == Cell::Int8 ? 8 : 4;
  return std::min(target.lanes, ceilDiv(8 * target.weightPortBytes,
                                        target.units * weightBits));
}

int64_t npu::rowBytesOf(const Target &target) {
  return powerOfTwoAbove(
      std::max({4 * target.lanes, 4 * target.vectorLanes, 2 * target.units,
                2 * busWordBytes(target), matrixCodes}));
}
