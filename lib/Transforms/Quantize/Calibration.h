// Decides what each calibration sample is used for.
#pragma once

#include "Job.h"

namespace npu::quantizer {

/// Fills in the job's lists of samples.
void divideSamples(Job &job);

} // namespace npu::quantizer
