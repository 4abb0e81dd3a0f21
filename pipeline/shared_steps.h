// What one variant of a pipeline can take over from another that has run in the same window, as in a sweep.
#pragma once

#include "pipeline/plan.h"

namespace slidemill {

// By the variant's step, whether it gives what the same step of `first` does. Both plans have one scale and one
// mask of tissue.
std::vector<bool> FindSharedSteps(const Plan& first, const Plan& variant);

// The shared steps whose results the variant's own steps read, or that are wanted.
std::vector<int> StepsToTakeOver(const Plan& variant, const std::vector<bool>& is_shared, std::vector<int> wanted);

}  // namespace slidemill
