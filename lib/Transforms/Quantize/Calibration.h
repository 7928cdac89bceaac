// Decides what each calibration sample is used for.
#pragma once

#include "Job.h"

namespace npu::quantizer {

/// Fills in the job's lists of samples. Refuses a sample that dwarfs the rest,
/// and warns of an input whose range no sample shows.
llvm::Error divideSamples(Job &job);

} // namespace npu::quantizer
