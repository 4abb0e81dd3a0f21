// The colour of a slide where nothing is stained, which scanners seldom make white.
#pragma once

#include "kernels/cpu/stains.h"
#include "ops/operation.h"

namespace slidemill {

Parameter GlassParameter();

// The optical density of each channel. Without the parameter, and before the survey, it is zero. Throws UsageError.
cpu::Vector3 DensityOfGlass(const Arguments& args);

// Takes the mean of the brightest pixels in the tissue and its gaps.
std::unique_ptr<Estimator> MakeGlassEstimator();

}  // namespace slidemill
