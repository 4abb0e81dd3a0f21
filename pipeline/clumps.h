// Clumps of touching objects that a tile's window does not hold whole. Only there can the tiling change a result.
#pragma once

#include "pipeline/plan.h"

namespace slidemill {

// How many pixels of tissue in the core belong to such clumps. `values` holds the plan's results.
int64_t PixelsOfCutClumps(const Plan& plan, const Frame& frame, const std::vector<Value>& values);

}  // namespace slidemill
