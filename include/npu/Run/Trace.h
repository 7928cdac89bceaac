// A timeline as Chrome trace events, for Perfetto.
#pragma once

#include "npu/Machine/Program.h"
#include "npu/Machine/Timeline.h"

namespace npu {

/// A process for each device with a track for each unit, and one for the links.
/// The trace's microseconds are cycles.
void writeTrace(const Program &program, const Timeline &timeline,
                llvm::raw_ostream &out);

} // namespace npu
