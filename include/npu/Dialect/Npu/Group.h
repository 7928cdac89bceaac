// npu.group and npu.yield. dialects/NpuGroup.td says what they mean.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#define GET_OP_CLASSES
#include "npu/Dialect/Npu/Group-op.h.inc"
